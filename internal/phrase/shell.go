package phrase

import (
	"regexp"
	"strings"
)

var plainWord = regexp.MustCompile(`^\w([\w=/.+-]*\w)?$`)

// ShellWord returns text as one word of a command that is to be pasted into a shell.
func ShellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
