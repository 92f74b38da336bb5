// Package chart draws figures as SVG, with go-analyze/charts.
package chart

import (
	"math"
	"slices"
	"unicode/utf8"

	"github.com/go-analyze/charts"
)

// A Kind is a way to draw figures.
type Kind string

// The kinds.
const (
	Line    Kind = "line"
	Bar     Kind = "bar"
	Stacked Kind = "stacked"
)

// Kinds lists them all.
var Kinds = []Kind{Line, Bar, Stacked}

// Colours are those of the series. Neighbours differ in lightness too, for paper and for the colour-blind.
var Colours = []string{"#0f6b5c", "#e69f00", "#1d4f9c", "#7cc4ee", "#b5400a", "#9ad0a0", "#6b3f8f", "#e3a3c7", "#3b3b3b", "#b9c0bd"}

// A Stroke tells a line from the others without its colour.
type Stroke struct {
	Marker charts.SymbolShape
	Dashes string // as stroke-dasharray takes them
}

// StrokeOf returns that of the series at some place. Each of the Colours has its own.
func StrokeOf(series int) Stroke {
	markers := []charts.SymbolShape{charts.SymbolDot, charts.SymbolSquare, charts.SymbolDiamond, charts.SymbolCircle}
	return Stroke{markers[series%len(markers)], []string{"none", "5 2", "2 2"}[series/len(markers)]}
}

// A Chart has a value of each series for each category.
type Chart struct {
	Kind       Kind
	Categories []string
	// Timeline says that the categories follow one another, and so lie from left to right.
	// Other bars lie flat, which leaves room for their names.
	Timeline bool
	Series   []Series // as many as Colours at most
	// Format writes a number for the axis.
	Format func(float64) string
}

// A Series has NaN where it has a gap.
type Series struct {
	Name   string
	Values []float64
}

// SVG draws the chart so many pixels wide, without a legend. It has no styles, so a page may hold it.
func (c Chart) SVG(width int) (string, error) {
	flat, height := c.Kind != Line && !c.Timeline, min(max(width*2/5, 240), 300)
	if len(c.Categories) == 1 && !flat { // the library would put a lone label at the left
		c = c.padded()
	}
	if perCategory := 30; flat {
		if c.Kind == Bar {
			perCategory = max(perCategory, 12*len(c.Series)+12)
		}
		height = 44 + perCategory*len(c.Categories)
	}
	p := charts.NewPainter(charts.PainterOptions{OutputFormat: charts.ChartOutputSVG, Width: width, Height: height, Theme: theme()})
	_, longest := c.labels(width)
	if flat {
		longest = utf8.RuneCountInString(c.Format(*c.valueAxis(flatSteps(width)).Max))
	}
	padding := charts.NewBox(4, 10, longest*letter/2+2, 4) // with room for half of the last label
	var err error
	if c.Kind == Line {
		err = p.LineChart(c.lines(width, padding))
	} else {
		err = p.BarChart(c.bars(width, padding, flat))
	}
	if err != nil {
		return "", err
	}
	drawn, err := p.Bytes()
	if err != nil {
		return "", err
	}
	svg, err := withoutStyles(drawn)
	switch {
	case flat:
		svg = centreBottomLabels(svg, width-padding.Right)
	case c.Kind == Line:
		svg = dashLines(svg)
	}
	return svg, err
}

func flatSteps(width int) int { return min(width/110, 6) }

// padded returns the chart with an empty category at both ends.
func (c Chart) padded() Chart {
	c.Categories, c.Series = slices.Concat([]string{""}, c.Categories, []string{""}), slices.Clone(c.Series)
	for i, s := range c.Series {
		c.Series[i].Values = slices.Concat([]float64{math.NaN()}, s.Values, []float64{math.NaN()})
	}
	return c
}

func byLetters(a, b string) int { return utf8.RuneCountInString(a) - utf8.RuneCountInString(b) }

func (c Chart) lines(width int, padding charts.Box) charts.LineChartOption {
	axis := c.categoryAxis(width, false)
	// The library centres labels only under points that are over 40 pixels apart. Otherwise each
	// starts at its point, but for the last. So add an empty category at both ends, and shift them.
	if (width-padding.Right-2*valueAxisWidth)/len(c.Categories) <= 40 { // twice, since that width is only likely
		axis.LabelOffset.Left = -utf8.RuneCountInString(slices.MaxFunc(axis.Labels, byLetters)) * (letter - 1) / 2
		axis.Labels, axis.LabelCount, axis.BoundaryGap = slices.Concat([]string{""}, axis.Labels, []string{""}), axis.LabelCount+2, new(false)
		c = c.padded()
	}
	opt := charts.LineChartOption{
		Padding: padding, SeriesList: charts.NewSeriesListLine(c.values()), XAxis: axis,
		YAxis: []charts.YAxisOption{c.valueAxis(5)}, LineStrokeWidth: 2,
	}
	size := min(max(float64(width)/float64(len(c.Categories))/4, 1.5), 3.5) // a value between two gaps has only its marker
	for i := range opt.SeriesList {
		opt.SeriesList[i].Symbol = charts.Symbol{Shape: StrokeOf(i).Marker, Size: size}
	}
	return opt
}

func (c Chart) bars(width int, padding charts.Box, flat bool) charts.BarChartOption {
	values, axis, steps := c.values(), c.categoryAxis(width, flat), 5
	if flat { // the library lays them out from the bottom up
		steps = flatSteps(width)
		slices.Reverse(axis.Labels)
		for _, series := range values {
			slices.Reverse(series)
		}
	}
	return charts.BarChartOption{
		Padding: padding, SeriesList: charts.NewSeriesListBar(values), Horizontal: flat, StackSeries: new(c.Kind == Stacked),
		CategoryAxis: axis, ValueAxis: []charts.ValueAxisOption{c.valueAxis(steps)}, BarSize: 0.72,
	}
}

func (c Chart) values() (all [][]float64) {
	for _, s := range c.Series {
		values := slices.Clone(s.Values)
		for i, value := range values {
			if math.IsNaN(value) {
				values[i] = charts.GetNullValue()
			}
		}
		all = append(all, values)
	}
	return all
}

var labelFont = charts.FontStyle{FontSize: 10}

// The most pixels that a label's letter, and the axis of values, are likely to take.
const letter, valueAxisWidth = 8, 70

// labels returns the categories' names, cut to a third of the width, and the letters of the longest.
func (c Chart) labels(width int) (names []string, longest int) {
	for _, name := range c.Categories {
		letters := []rune(name)
		if most := width/3/letter + 2; len(letters) > most {
			letters = append(letters[:most-1], '…')
		}
		names, longest = append(names, string(letters)), max(longest, len(letters))
	}
	return names, longest
}

// categoryAxis names the last category, and as many at even steps before it as there is room
// for. Left to choose, the library would let them overlap, or move them off their categories.
func (c Chart) categoryAxis(width int, flat bool) charts.CategoryAxisOption {
	names, longest := c.labels(width)
	if !flat {
		room := float64(width-valueAxisWidth-longest*letter/2) / float64(len(names))
		step, last := int(math.Ceil(float64(longest*letter+4)/room)), len(names)-1
		if last > 0 && names[last] == "" {
			last--
		}
		for i := range names {
			if clipped := 40+room*float64(i) < float64(longest*letter/2)-room/2; (last-i)%step != 0 || clipped {
				names[i] = ""
			}
		}
	}
	return charts.CategoryAxisOption{Labels: names, LabelCount: len(names), LabelFontStyle: labelFont, BoundaryGap: new(true)}
}

// valueAxis takes in zero and all values, in about so many round steps.
func (c Chart) valueAxis(steps int) charts.ValueAxisOption {
	var low, high float64
	for i := range c.Categories {
		var below, above float64
		for _, s := range c.Series {
			if value := s.Values[i]; !math.IsNaN(value) {
				if c.Kind != Stacked {
					below, above = 0, 0
				}
				below, above = below+min(value, 0), above+max(value, 0)
				low, high = min(low, below), max(high, above)
			}
		}
	}
	if low == high {
		high = 1
	}
	rough := (high - low) / float64(steps)
	step := math.Pow(10, math.Floor(math.Log10(rough)))
	factors := []float64{1, 2, 5, 10}
	step *= factors[slices.IndexFunc(factors, func(factor float64) bool { return factor == 10 || factor*step >= rough })]
	first, last := math.Floor(low/step), math.Ceil(high/step)
	return charts.ValueAxisOption{
		Min: new(first * step), Max: new(last * step), LabelCount: int(last-first) + 1, LabelFontStyle: labelFont, ValueFormatter: c.Format,
	}
}

func theme() charts.ColorPalette {
	opt := charts.ThemeOption{
		AxisStrokeColor: charts.ColorFromHex("#86938f"), AxisSplitLineColor: charts.ColorFromHex("#dde3e1"),
		BackgroundColor: charts.ColorWhite, TextColor: charts.ColorFromHex("#3d4a47"),
	}
	for _, colour := range Colours {
		opt.SeriesColors = append(opt.SeriesColors, charts.ColorFromHex(colour))
	}
	return charts.MakeTheme(opt)
}
