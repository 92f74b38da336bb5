package chart

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"html"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-analyze/charts"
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

var labelStart = regexp.MustCompile(`<text x="(\d+)" y="(\d+)"`)

// centreBottomLabels puts the middle of each under its line, of which the last is at right. The library
// starts each at its line but ends the last there, which leaves two labels between the same two lines.
func centreBottomLabels(svg string, right int) string {
	var last string
	var bottom int
	for _, label := range labelStart.FindAllStringSubmatch(svg, -1) {
		if y, _ := strconv.Atoi(label[2]); y >= bottom {
			last, bottom = label[0], y
		}
	}
	at := fmt.Sprintf(`" y="%d"`, bottom)
	svg = strings.Replace(svg, last, fmt.Sprint(`<text x="`, right, at), 1)
	return strings.ReplaceAll(svg, at, at+` text-anchor="middle"`)
}

// dashLines gives each series its Dashes, for which the library has no option.
func dashLines(svg string) string {
	for i, colour := range Colours {
		line := fmt.Sprintf(` stroke="%s" fill="none"`, charts.ColorFromHex(colour))
		svg = strings.ReplaceAll(svg, line, fmt.Sprintf(`%s stroke-dasharray="%s"`, line, StrokeOf(i).Dashes))
	}
	return svg
}
