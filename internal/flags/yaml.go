package flags

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v4"

	"github.com/pgpour/pgpour/internal/report"
)

// A Node is a value in a YAML file. Its methods' errors are usage errors with
// the file and line, and never quote what came from the environment.
type Node struct {
	File string
	node *yaml.Node
}

// An Entry is one key of a mapping, and its value.
type Entry struct {
	Key   string
	Line  int64
	Value Node
}

// ReadYAML returns the top of a YAML file.
func ReadYAML(path string) (Node, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return Node{}, report.Usagef("%v", err)
	}
	var document, second yaml.Node
	documents := yaml.NewDecoder(bytes.NewReader(text))
	if err = documents.Decode(&document); err == nil {
		err = documents.Decode(&second)
	}
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return Node{}, notYAML(err, text).At(path, 0)
	case len(document.Content) == 0:
		return Node{}, report.Usagef("the file is empty").At(path, 0)
	case len(second.Content) > 0 && !(Node{node: second.Content[0]}).isNull():
		return Node{}, report.Usagef("the file has a second YAML document").At(path, int64(second.Line)).Try("remove the ---, and join the two")
	}
	return Node{File: path}.child(document.Content[0]), nil
}

// notYAML adds to the parser's words, which say little to those who edit the file.
func notYAML(err error, text []byte) *report.Error {
	e := report.Usagef("%s", strings.TrimPrefix(err.Error(), "yaml: "))
	switch {
	case !utf8.Valid(text) && !bytes.Contains(text, []byte{0}): // UTF-16 has NULs, and is read
		return report.Usagef("the file is not UTF-8").Try("save it as UTF-8")
	case bytes.ContainsAny(text, "\t\u00a0"):
		return e.Try("the file has tabs or no-break spaces; write plain spaces in their place")
	}
	return e.Try("check the indentation, and put single quotes around a value such as '*.csv', 'C:\\data' or 'Name: value'")
}

func (n Node) child(node *yaml.Node) Node {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	return Node{n.File, node}
}

// Errorf returns a usage error at the node's line.
func (n Node) Errorf(format string, args ...any) *report.Error {
	return report.Usagef(format, args...).At(n.File, int64(n.node.Line))
}

// Digest returns a hash of the node as it is written.
func (n Node) Digest() string {
	text, _ := yaml.Marshal(n.node) // it was parsed
	return fmt.Sprintf("%x", sha256.Sum256(text))
}

// IsMapping reports whether the node has keys.
func (n Node) IsMapping() bool { return n.node.Kind == yaml.MappingNode }

// isNull reports whether the node is empty, or null or ~ without quotes.
func (n Node) isNull() bool { return n.node.ShortTag() == "!!null" }

// Entries returns a mapping's entries in order. An empty value has none.
func (n Node) Entries() ([]Entry, error) {
	if !n.IsMapping() && !n.isNull() {
		return nil, n.Errorf("expected keys and values")
	}
	var entries []Entry
	for pair := range slices.Chunk(n.node.Content, 2) {
		e := Entry{Key: pair[0].Value, Line: int64(pair[0].Line), Value: n.child(pair[1])}
		if slices.ContainsFunc(entries, func(other Entry) bool { return other.Key == e.Key }) {
			return nil, n.child(pair[0]).Errorf("%q is given twice", e.Key)
		}
		entries = append(entries, e)
	}
	return entries, nil
}

// Each calls fn with each of the Entries, up to the first error.
func (n Node) Each(fn func(Entry) error) error {
	entries, err := n.Entries()
	for i := 0; err == nil && i < len(entries); i++ {
		err = fn(entries[i])
	}
	return err
}

// Literal returns a single value as it is written.
func (n Node) Literal() (string, error) {
	if n.node.Kind != yaml.ScalarNode {
		return "", n.Errorf("expected a single value")
	}
	return n.node.Value, nil
}

// Text returns a single value, with each ${NAME} taken from the environment.
func (n Node) Text() (string, error) {
	text, err := n.Literal()
	if err != nil {
		return "", err
	}
	if text, err = expand(text); err != nil {
		return "", n.Errorf("%v", err)
	}
	return text, nil
}

// Items returns the items of a list. Any other value is a list of one.
func (n Node) Items() []Node {
	if n.node.Kind != yaml.SequenceNode {
		return []Node{n}
	}
	items := make([]Node, len(n.node.Content))
	for i, item := range n.node.Content {
		items[i] = n.child(item)
	}
	return items
}

// Texts returns the Text of each of the Items.
func (n Node) Texts() (texts []string, err error) {
	for _, item := range n.Items() {
		text, err := item.Text()
		if err != nil {
			return nil, err
		}
		texts = append(texts, text)
	}
	return texts, nil
}

var variable = regexp.MustCompile(`\$\{(\w+)\}`)

// expand replaces each ${NAME} by that environment variable, which must be set.
func expand(text string) (expanded string, err error) {
	expanded = variable.ReplaceAllStringFunc(text, func(use string) string {
		name := use[2 : len(use)-1]
		value, set := os.LookupEnv(name)
		if !set {
			err = fmt.Errorf("environment variable %s is not set", name)
		}
		return value
	})
	return expanded, err
}

// FlagName returns the name of the flag that e stands for, whose dashes are its underscores.
func (e Entry) FlagName() string { return strings.ReplaceAll(e.Key, "_", "-") }

// Apply sets the flag that e names. If there
// is none, the error suggests one of them or of the caller's other keys.
func (e Entry) Apply(groups []Group, otherKeys ...string) error {
	known := slices.Clone(otherKeys)
	for _, g := range groups {
		if flag := g.Lookup(e.FlagName()); flag != nil {
			return e.set(flag)
		}
		g.VisitAll(func(f *pflag.Flag) { known = append(known, strings.ReplaceAll(f.Name, "-", "_")) })
	}
	return e.Unknown(known...)
}

// Unknown returns the error for a key that is none of the known ones.
func (e Entry) Unknown(known ...string) error {
	err := report.Usagef("unknown key %q", e.Key).At(e.Value.File, e.Line)
	sorted := func(s string) string { return string(slices.Compact(slices.Sorted(slices.Values([]rune(s))))) }
	for _, key := range known {
		if sorted(key) == sorted(e.Key) || len(e.Key) > 2 && (strings.HasPrefix(key, e.Key) || strings.HasPrefix(e.Key, key)) {
			return err.Try("did you mean %q?", key)
		}
	}
	return err.Try("the keys here are %s", strings.Join(known, ", "))
}

// set gives a flag a single value as the command line would, each item of a
// list, or each entry of a mapping as KEY=VALUE. Null leaves the flag alone,
// but for --null, which takes that word as a marker.
func (e Entry) set(flag *pflag.Flag) error {
	if e.Value.isNull() && (e.Key != "null" || e.Value.node.Value == "") {
		return nil
	}
	values, err := e.values()
	if err != nil {
		return err
	}
	list, isList := flag.Value.(interface{ Add(string) })
	isMap := flag.Value.Type() == byColumn{}.Type() || e.Key == "null"
	if len(values) != 1 && !isList && !isMap && !strings.HasSuffix(flag.Value.Type(), "Array") || e.Value.IsMapping() && !isMap {
		return e.Value.Errorf("%s does not take a list or mapping", e.Key)
	}
	for _, value := range values {
		if flag.Value.Type() == "bool" && (value == "yes" || value == "no") {
			value = fmt.Sprint(value == "yes")
		}
		if isList && e.Value.node.Kind == yaml.SequenceNode {
			list.Add(value)
		} else if flag.Value.Set(value) != nil {
			form, usage := pflag.UnquoteUsage(flag)
			return e.Value.Errorf("%s has a value that it cannot take", e.Key).Try("%s %s: %s", e.Key, form, usage)
		}
	}
	flag.Changed = true
	return nil
}

func (e Entry) values() (values []string, err error) {
	if e.FlagName() == "on-failure" {
		// The shell expands its variables, so that their values are on no command line of ours.
		command, err := e.Value.Literal()
		return []string{command}, err
	}
	if !e.Value.IsMapping() {
		return e.Value.Texts()
	}
	err = e.Value.Each(func(entry Entry) error {
		if e.Key == "null" { // of which a column may have several
			markers, err := entry.Value.Texts()
			for _, marker := range markers {
				values = append(values, entry.Key+"="+marker)
			}
			return err
		}
		text, err := entry.Value.Text()
		if e.Key == "const" && text != "" && entry.Value.isNull() {
			return entry.Value.Errorf("const would store %s as text", text).Try("put it in quotes, or write compute: {%s: NULL}", entry.Key)
		}
		values = append(values, entry.Key+"="+text)
		return err
	})
	return values, err
}
