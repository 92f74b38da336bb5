package chart

import (
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

func chartOf(kind Kind, timeline bool, series ...[]float64) Chart {
	c := Chart{Kind: kind, Timeline: timeline, Format: func(value float64) string { return fmt.Sprint(value) }}
	for i := range series[0] {
		c.Categories = append(c.Categories, fmt.Sprintf("%d-%d", 1946+i, 1947+i))
	}
	for _, values := range series {
		c.Series = append(c.Series, Series{Values: values})
	}
	return c
}

func TestEachLabelLiesUnderItsPointAndAGapHasNone(t *testing.T) {
	t.Parallel()
	point, label := regexp.MustCompile(`<circle cx="(\d+)"[^>]* fill="rgb`), regexp.MustCompile(`<text x="(\d+)"[^>]*>(\d{4})-\d{4}<`)
	for _, n := range []int{1, 2, 5, 10, 19, 80, 240} {
		for _, width := range []int{330, 900} {
			values := make([]float64, n)
			svg, err := chartOf(Line, true, values).SVG(width)
			points := point.FindAllStringSubmatch(svg, -1)
			if err != nil || len(points) != n || !strings.Contains(svg, fmt.Sprintf(">%d-", 1945+n)) {
				t.Fatalf("%d values in %d pixels: want each one's point and the last label, got %v in %s", n, width, err, svg)
			}
			for _, found := range label.FindAllStringSubmatch(svg, -1) {
				const halfLabel = 31
				left, _ := strconv.Atoi(found[1])
				year, _ := strconv.Atoi(found[2])
				if x, _ := strconv.Atoi(points[year-1946][1]); math.Abs(float64(left+halfLabel-x)) > 3 {
					t.Errorf("%d values in %d pixels: the label of %d starts at %d, and its point is at %d", n, width, year, left, x)
				}
			}
			values[n/2] = math.NaN()
			if svg, err = chartOf(Line, true, values).SVG(width); n > 1 && (err != nil || len(point.FindAllString(svg, -1)) != n-1) {
				t.Errorf("%d values with a gap: %v in %s", n, err, svg)
			}
		}
	}
}

func TestAnyFiguresAreDrawnWithinTheFrame(t *testing.T) {
	t.Parallel()
	random, outside := rand.New(rand.NewPCG(18, 3)), regexp.MustCompile(`NaN|Inf|style=|[ML] (-\d\d+|\d{5,}) |[ML] \d+ (-\d\d+|\d{5,})`)
	for range 300 {
		series, scale := make([][]float64, 1+random.IntN(4)), math.Pow(10, float64(random.IntN(24)-8))
		for range 1 + random.IntN(12) {
			for i := range series {
				series[i] = append(series[i], []float64{math.NaN(), 0, scale * random.Float64(), scale * random.Float64(), -scale * random.Float64()}[random.IntN(5)])
			}
		}
		series[0][0] = scale
		c := chartOf(Kinds[random.IntN(len(Kinds))], random.IntN(2) == 0, series...)
		if svg, err := c.SVG(330); err != nil || outside.MatchString(svg) {
			t.Fatalf("%s chart of %v: %v, and %q in %s", c.Kind, series, err, outside.FindString(svg), svg)
		}
	}
}

func TestFlatBarEndsOverTheMiddleOfItsValuesLabel(t *testing.T) {
	t.Parallel()
	svg, err := chartOf(Bar, false, []float64{1000, 2000, 3000}).SVG(330)
	if err != nil {
		t.Fatal(err)
	}
	ends := regexp.MustCompile(`<path d="M \d+ \d+ ?L (\d+) [^>]*fill="rgb\(15,107,92\)"`).FindAllStringSubmatch(svg, -1)
	labels := regexp.MustCompile(`<text x="(\d+)" y="\d+" text-anchor="middle"[^>]*>[123]000<`).FindAllStringSubmatch(svg, -1)
	if len(ends) != 3 || len(labels) != 3 {
		t.Fatalf("want three bars and three centred labels in %s", svg)
	}
	for i, label := range labels {
		middle, _ := strconv.Atoi(label[1])
		if end, _ := strconv.Atoi(ends[2-i][1]); math.Abs(float64(end-middle)) > 2 {
			t.Errorf("the bar of %d000 ends at %d, and its label is at %d", i+1, end, middle)
		}
	}
}

func TestLinesDifferWithoutTheirColours(t *testing.T) {
	t.Parallel()
	var series [][]float64
	strokes := map[Stroke]bool{}
	for i := range Colours {
		series, strokes[StrokeOf(i)] = append(series, []float64{1, float64(i)}), true
	}
	svg, err := chartOf(Line, true, series...).SVG(900)
	dashed := regexp.MustCompile(`stroke-dasharray="\d`).FindAllString(svg, -1)
	if err != nil || len(strokes) != len(Colours) || len(dashed) != len(Colours)-4 {
		t.Errorf("%d strokes, %d dashed lines and error %v in %s", len(strokes), len(dashed), err, svg)
	}
}
