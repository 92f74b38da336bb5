package mysql

import "testing"

func TestNamesAreSnakeCase(t *testing.T) {
	for name, want := range map[string]string{
		"lineNo": "line_no", "userIDs": "user_ids", "HTTPCode": "http_code", "ORDER_ID": "order_id", "Order Total $": "order_total",
		"_prisma_migrations": "_prisma_migrations", "sha256Sum": "sha256_sum", "$": "$",
	} {
		if got := SnakeCase(name); got != want {
			t.Errorf("snakeCase(%q) = %q, want %q", name, got, want)
		}
	}
}
