package catalog

import (
	"strings"
	"testing"
)

var triggerTable = &Table{Columns: []*Column{{Name: "a"}, {Name: "rev"}, {Name: "updated_at"}, {Name: "updatedAt"}}}

// triggerCases holds the columns that each body sets, or "" if it may do more.
var triggerCases = map[string]string{
	"BEGIN NEW.updated_at = now(); RETURN NEW; END;":                                                "updated_at",
	"begin\n -- it's UTC\n new.\"updatedAt\" := timezone('utc'::text, now());\n return new;\nend\n": "updatedAt",
	"BEGIN new.rev := coalesce(old.rev, 0) + 1; NEW.A = NEW.rev; RETURN NEW; END":                   "rev a",
	`BEGIN IF NEW.a = 1 AND ROW(NEW.*) IS DISTINCT FROM ROW(OLD.*) THEN NEW.updated_at := CURRENT_TIMESTAMP; RETURN NEW;
	 ELSIF TG_OP = 'INSERT' THEN NEW.rev = 0; END IF; RETURN NEW; END`: "updated_at rev",
	"DECLARE\n  _new record;\nBEGIN\n  _new := NEW;\n  _new.\"updated_at\" = NOW();\n  RETURN _new;\nEND;": "updated_at",
	"BEGIN /* in ms */ NEW.rev := (EXTRACT(EPOCH FROM pg_catalog.now()) * 1000)::bigint; RETURN NEW; END":  "rev",
	`BEGIN NEW.updated_at = CASE WHEN OLD.updated_at >= now() THEN OLD.updated_at + interval '1 ms' ELSE now() END;
	 NEW.rev = CASE WHEN TG_OP IN ('INSERT') THEN NEW.a END; RETURN NEW; END`: "updated_at rev",
	"BEGIN NEW.a := nullif(lower(trim(NEW.a)) || ' ', ''); RETURN NEW; END": "a",

	"BEGIN NEW.rev := 1 FROM zone; RETURN NEW; END":                                 "",
	"BEGIN NEW.rev := 1 /* /* */ -- */ + f()\n; RETURN NEW; END":                    "",
	"BEGIN CASE WHEN true THEN NEW.a := 1; END CASE; NEW.rev := 1; RETURN NEW; END": "",
	"DECLARE _new record; BEGIN _new := OLD; _new.rev := 1; RETURN _new; END":       "",
	"BEGIN NEW.rev := (SELECT count(*) FROM t); RETURN NEW; END":                    "",
	"BEGIN NEW.rev := count(*) FROM t; RETURN NEW; END":                             "",
	"BEGIN NEW.rev := next_revision(); RETURN NEW; END":                             "",
	"BEGIN NEW.rev := e(); RETURN NEW; END":                                         "",
	"BEGIN NEW.rev := NEW.next_revision; RETURN NEW; END":                           "",
	"BEGIN NEW.rev := 1; INSERT INTO log VALUES (1); RETURN NEW; END":               "",
	"BEGIN NEW.rev := 1; RETURN NULL; END":                                          "",
	"BEGIN NEW.rev := 1; RETURN OLD; END":                                           "",
	"BEGIN NEW.rev := 1; NEW := OLD; RETURN NEW; END":                               "",
	"BEGIN NEW.rev := 1 /* -- */ + f();\n; RETURN NEW; END":                         "",
	"DECLARE n int := f(); BEGIN NEW.rev := 1; RETURN NEW; END":                     "",
	"BEGIN IF NEW.a = 3 THEN RAISE 'no'; END IF; NEW.rev := 1; END":                 "",
	"BEGIN NEW.rev := 1; RETURN NEW; EXCEPTION WHEN OTHERS THEN END; --":            "",
	"": "",
}

func TestOnlyTriggersThatCanSeeNoOtherRowCountAsRowLocal(t *testing.T) {
	for body, want := range triggerCases {
		var got []string
		for _, c := range triggerTable.setBy(body) {
			got = append(got, c.Name)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s\nsets %q, want %q", body, got, want)
		}
	}
}

func FuzzTriggerBodies(f *testing.F) {
	for body := range triggerCases {
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		if strings.Contains(body, "--") || strings.Contains(body, "/*") || strings.Contains(body, "'") || triggerTable.setBy(body) == nil {
			return
		}
		for _, word := range []string{"select", "perform", "insert", "delete", "execute", "raise"} {
			if strings.Contains(strings.ToLower(body), word) {
				t.Errorf("a body with %s passed for row-local: %q", word, body)
			}
		}
	})
}
