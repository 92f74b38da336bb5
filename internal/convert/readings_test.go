package convert

import (
	"testing"
	"time"
)

func TestDateInOneOrderIsTheDayThatALoadWouldStore(t *testing.T) {
	for _, c := range []struct{ text, order, want string }{
		{"03/11/2025", "dmy", "2025-11-03"},
		{"03/11/2025", "mdy", "2025-03-11"},
		{"03/11/2025", "ymd", ""},
		{"10:30 03.11.69", "dmy", "2069-11-03"},
		{"03-11-25", "ymd", "2003-11-25"},
		{"13/11/2025", "mdy", ""},
		{"soon", "dmy", ""},
	} {
		day, ok := DateIn(c.text, c.order)
		if ok != (c.want != "") || ok && day.Format(time.DateOnly) != c.want {
			t.Errorf("DateIn(%q, %s) = %v, %t; want %q", c.text, c.order, day, ok, c.want)
		}
	}
}
