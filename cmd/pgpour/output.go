package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"unicode"

	"github.com/pgpour/pgpour/internal/engine"
	"github.com/pgpour/pgpour/internal/report"
)

// An output is where a command's results and messages go.
type output struct {
	stdout io.Writer
	stderr *os.File
	json   bool
	quiet  bool // only errors are printed, and JSON

	told bool // the command has printed how it ended
}

// finish reports an error that the command has not reported itself.
func (o *output) finish(err error) {
	switch {
	case err == nil || o.told:
	case o.json:
		o.printJSON(summary{engine.Result{Warnings: []report.Warning{}}, describe(err)})
		fallthrough
	default:
		o.printError(err)
	}
}

func (o *output) printJSON(value any) {
	encoder := json.NewEncoder(o.stdout)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		o.say("pgpour: print the result: %v", err)
	}
}

func (o *output) printError(err error) {
	e := describe(err)
	o.say("pgpour: %s", e.Cause())
	if e.Hint != "" {
		o.say("  try: %s", e.Hint)
	}
}

// note prints a line of messages that is no part of an error.
func (o *output) note(format string, args ...any) {
	if !o.quiet {
		o.say(format, args...)
	}
}

// say prints a line of messages, and print a line of results.
func (o *output) say(format string, args ...any) {
	fmt.Fprintln(o.stderr, printable(fmt.Sprintf(format, args...)))
}

func (o *output) print(format string, args ...any) {
	if !o.quiet {
		fmt.Fprintln(o.stdout, printable(fmt.Sprintf(format, args...)))
	}
}

// printable escapes the control characters with which loaded text, quoted by
// the server, could drive the terminal.
func printable(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// describe returns the facts of any error, or nil for none.
var describe = engine.Describe
