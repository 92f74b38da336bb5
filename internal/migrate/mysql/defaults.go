package mysql

import (
	"encoding/hex"
	"fmt"
	"regexp"
	"strings"

	"github.com/pgpour/pgpour/internal/session"
)

var (
	plainLiteral = regexp.MustCompile(`^(-?[\d.]+([eE][-+]?\d+)?|b'[01]*'|0x[[:xdigit:]]*|[xX]'[[:xdigit:]]*')$`)
	introducer   = regexp.MustCompile(`^_\w+'`)
	currentTime  = regexp.MustCompile(`^(?i:current_timestamp|now)(?:\((\d?)\))?$`)
	// garbled is how the catalog may show text with a character of four bytes.
	garbled  = regexp.MustCompile(`\?|^0x[[:xdigit:]]{8,}$`)
	zeroDate = regexp.MustCompile(`^(0000|\d{4}-00|\d{4}-\d\d-00)`)
)

// literalDefault returns the column's default, if it is a constant. MariaDB's
// catalog has a default's SQL. MySQL's has the bare value, or marks it as an
// expression and escapes its SQL once more.
func (c *Column) literalDefault() (string, bool) {
	sql := c.initial
	switch {
	case !c.hasDefault || c.IsDate() && currentTime.MatchString(sql):
		return "", false
	case !c.mariaDB && !strings.Contains(c.Extra, "default_generated"):
		return sql, true
	case !c.mariaDB:
		sql = introducer.ReplaceAllString(strings.NewReplacer(`\'`, `'`, `\\`, `\`).Replace(sql), "'")
	}
	if sql != "" && quotedText.FindString(sql) == sql {
		return unquote(sql), true
	}
	return sql, plainLiteral.MatchString(sql)
}

// HasZeroDefault reports whether the default is a date that is read as NULL.
func (c *Column) HasZeroDefault() bool {
	value, literal := c.literalDefault()
	return literal && c.IsDate() && zeroDate.MatchString(value)
}

// DefaultSQL returns the default of the column's copy, or "" for none. It
// reports false if there is one that it cannot translate.
func (c *Column) DefaultSQL() (string, bool) {
	if !c.hasDefault || c.initial == "NULL" && (c.mariaDB || strings.Contains(c.Extra, "default_generated")) || c.HasZeroDefault() {
		return "", true
	}
	if value, literal := c.literalDefault(); literal {
		return c.constantSQL(value)
	}
	switch call, now := strings.ToLower(c.initial), currentTime.FindStringSubmatch(c.initial); {
	case now != nil && c.IsDate():
		return "CURRENT_TIMESTAMP(0" + now[1] + ")", true
	case call == "curdate()" && c.IsDate():
		return "CURRENT_DATE", true
	case call == "uuid()" && (c.kind == "uuid" || strings.HasSuffix(c.kind, "char")):
		return "gen_random_uuid()", true
	case call == "json_array()" && c.json:
		return "'[]'", true
	case call == "json_object()" && c.json:
		return "'{}'", true
	}
	return "", false
}

func (c *Column) constantSQL(value string) (string, bool) {
	switch {
	case c.kind == "bit":
		bits := strings.Trim(value, "b'")
		if strings.Trim(bits, "01") != "" {
			return "", false
		}
		value = fmt.Sprintf("%0*s", atoi(c.length), bits)
	case c.SQLType == "bytea":
		return c.bytesSQL(value)
	case c.Collation != "" && garbled.MatchString(value):
		return "", false
	case c.kind == "set":
		var items []string
		for item := range strings.FieldsFuncSeq(value, func(r rune) bool { return r == ',' }) {
			items = append(items, session.Literal(item))
		}
		return "ARRAY[" + strings.Join(items, ", ") + "]::text[]", true
	case c.kind == "timestamp":
		value += "+00"
	case c.IsGeometry(), c.hidesCentury(), strings.Contains(value, "\x00"):
		return "", false
	}
	return session.Literal(value), true
}

// bytesSQL takes a value in hexadecimal, or as the text that an older MariaDB
// shows, with a question mark for each byte that is not text.
func (c *Column) bytesSQL(value string) (string, bool) {
	digits := hex.EncodeToString([]byte(value))
	switch isHex := c.initial == value && plainLiteral.MatchString(value) && strings.ContainsAny(value, "xX"); {
	case isHex:
		digits = strings.Trim(value[2:], "'")
	case c.mariaDB && strings.Contains(value, "?"):
		return "", false
	}
	if c.kind == "binary" {
		digits += strings.Repeat("0", max(2*atoi(c.length)-len(digits), 0))
	}
	return session.Literal(`\x` + digits), true
}
