package pgtest

import "os"

// unusual has the settings under which pgpour must work as it does by default.
// A test's own statements, in Exec and Rows, run under the usual values.
var unusual = []struct {
	name, value, usual string
	since              int // the first major version that has it
}{
	{name: "DateStyle", value: "SQL, DMY", usual: "ISO, MDY"},
	{name: "IntervalStyle", value: "sql_standard", usual: "postgres"},
	{name: "bytea_output", value: "escape", usual: "hex"},
	{name: "extra_float_digits", value: "-3", usual: "1"},
	{name: "standard_conforming_strings", value: "off", usual: "on"},
	{name: "backslash_quote", value: "off", usual: "safe_encoding"},
	{name: "array_nulls", value: "off", usual: "on"},
	{name: "transform_null_equals", value: "on", usual: "off"},
	{name: "client_encoding", value: "LATIN1", usual: "UTF8"},
	{name: "search_path", value: "absent, public, pg_catalog", usual: `"$user", public`},
	{name: "default_transaction_isolation", value: "serializable", usual: "'read committed'"},
	{name: "statement_timeout", value: "60s"},
	{name: "lock_timeout", value: "30s"},
	{name: "idle_in_transaction_session_timeout", value: "60s"},
	{name: "idle_session_timeout", value: "120s", since: 14},
	{name: "transaction_timeout", value: "120s", since: 17},
}

// allUnusual reports whether every server is to be as NewUnusualServer's.
func allUnusual() bool { return os.Getenv("PGPOUR_TEST_UNUSUAL") != "" }

// NewUnusualServer is NewServer for a server that writes and reads values in
// styles other than the default, and has timeouts that a test should not reach.
func NewUnusualServer(t TB, settings ...string) *Server {
	t.Helper()
	return newServer(t, true, settings)
}

func unusualSettings(major int) (settings []string) {
	for _, s := range unusual {
		if major >= s.since {
			settings = append(settings, s.name+"="+s.value)
		}
	}
	return settings
}

// usualSQL returns statements that give a connection the usual values, and that take them back.
func usualSQL() (set, reset string) {
	for _, s := range unusual {
		if s.usual != "" {
			set, reset = set+"SET "+s.name+" = "+s.usual+";", reset+"RESET "+s.name+";"
		}
	}
	return set, reset
}
