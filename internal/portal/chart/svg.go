package chart

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"html"
	"io"
	"strings"
)

// withoutStyles rewrites the library's style attributes, which the pages' Content-Security-Policy
// forbids, as presentation attributes. It escapes all text afresh.
func withoutStyles(svg []byte) (string, error) {
	var out strings.Builder
	attribute := func(name, value string) {
		fmt.Fprintf(&out, ` %s="%s"`, name, html.EscapeString(strings.ReplaceAll(value, "\n", "")))
	}
	for tokens := xml.NewDecoder(bytes.NewReader(svg)); ; {
		token, err := tokens.Token()
		if errors.Is(err, io.EOF) {
			return out.String(), nil
		}
		if err != nil {
			return "", fmt.Errorf("read the chart: %w", err)
		}
		switch token := token.(type) {
		case xml.CharData:
			out.WriteString(html.EscapeString(string(token)))
		case xml.EndElement:
			out.WriteString("</" + token.Name.Local + ">")
		case xml.StartElement:
			out.WriteString("<" + token.Name.Local)
			for _, a := range token.Attr {
				switch {
				case a.Name.Local == "style":
					for declaration := range strings.SplitSeq(a.Value, ";") {
						if name, value, _ := strings.Cut(declaration, ":"); name != "font-family" && declaration != "stroke:none" {
							attribute(name, value)
						}
					}
				case a.Name.Local != "xmlns" && a.Name.Space == "":
					attribute(a.Name.Local, a.Value)
				}
			}
			out.WriteString(">")
		}
	}
}
