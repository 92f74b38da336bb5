// Package config reads a portal's YAML file.
package config

import (
	"cmp"
	"math"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/pgpour/pgpour/internal/flags"
	"github.com/pgpour/pgpour/internal/localdb"
	"github.com/pgpour/pgpour/internal/portal/locale"
)

// Config describes a portal.
type Config struct {
	// Name tells an edited configuration from another portal's; by default the file's absolute path.
	Name string
	// Digest is a hash of what the file says.
	Digest string

	Title locale.Text // by default "Data portal"
	// Language is for users whose browser asks for none that the portal speaks; by default English.
	Language  locale.Language
	MaxUpload int64 // in bytes; by default 200 MB
	// MaxStored bounds the bytes kept for one organisation; by default 100 times MaxUpload,
	// and at least 1 GB.
	MaxStored int64
	// MaxRows bounds what a compressed file can unpack to; by default 5 million.
	MaxRows int64
	// KeepUploads is how long files are stored; by default 30 days.
	KeepUploads time.Duration
	// KeepTrail is how long the changes of rows are; by default 0, which is for good.
	KeepTrail time.Duration
	// Storage is a directory or an s3 URL; by default uploads in PGPOUR_HOME.
	Storage  string
	Periods  Periods
	Datasets []Dataset

	Reports []Report
	// RefreshReports is how often summaries are made anew from whole tables; by default an hour.
	RefreshReports time.Duration
	// ExploreTimeout bounds a query that no summary answers; by default 30 seconds.
	ExploreTimeout time.Duration
}

// Read reads the file at path. Its errors name the line.
func Read(path string) (*Config, error) {
	top, err := flags.ReadYAML(path)
	if err != nil {
		return nil, err
	}
	c := &Config{
		Language:  locale.English,
		MaxUpload: 200_000_000, MaxRows: 5_000_000, KeepUploads: 30 * 24 * time.Hour, Storage: filepath.Join(localdb.Home(), "uploads"),
		RefreshReports: time.Hour, ExploreTimeout: 30 * time.Second,
	}
	if c.Name, err = filepath.Abs(path); err != nil {
		return nil, err
	}
	c.Digest = top.Digest()
	if err := top.Each(c.set); err != nil {
		return nil, err
	}
	if len(c.Datasets) == 0 {
		return nil, top.Errorf("there are no datasets").Try("add datasets: {NAME: {into: TABLE, key: [...], owner: COLUMN}}")
	}
	c.MaxStored = cmp.Or(c.MaxStored, max(100*c.MaxUpload, 1e9))
	return c, c.sharePeriods()
}

func (c *Config) set(e flags.Entry) (err error) {
	switch e.Key {
	case "name":
		c.Name, err = parse(e, "some text", func(text string) (string, bool) { return text, text != "" })
	case "title":
		c.Title, err = readText(e.Value)
	case "language":
		c.Language, err = parse(e, strings.Join(languageCodes(), " or "), locale.Parse)
	case "max_upload":
		c.MaxUpload, err = parse(e, "a size, such as 200MB", parseSize)
	case "max_stored":
		c.MaxStored, err = parse(e, "a size, such as 20GB", parseSize)
	case "max_rows":
		c.MaxRows, err = parse(e, "a number above 0", func(text string) (int64, bool) {
			n, err := strconv.ParseInt(text, 10, 32)
			return n, err == nil && n > 0
		})
	case "keep_uploads":
		c.KeepUploads, err = parse(e, "a time, such as 30d or 12h", parseDuration)
	case "keep_trail":
		c.KeepTrail, err = parse(e, "a time, such as 3650d", parseDuration)
	case "storage":
		c.Storage, err = parse(e, "a directory or an s3:// URL", func(text string) (string, bool) {
			if strings.Contains(text, "://") || filepath.IsAbs(text) {
				return text, filepath.IsAbs(text) || strings.HasPrefix(text, "s3://")
			}
			return filepath.Join(filepath.Dir(e.Value.File), text), text != ""
		})
	case "periods":
		c.Periods, err = readPeriods(e.Value)
	case "datasets":
		err = e.Value.Each(func(e flags.Entry) error {
			d, err := readDataset(e)
			c.Datasets = append(c.Datasets, d)
			return err
		})
	case "reports":
		c.Reports, err = readReports(e.Value)
	case "refresh_reports":
		c.RefreshReports, err = parse(e, "a time, such as 1d or 15m", parseDuration)
	case "explore_timeout":
		c.ExploreTimeout, err = parse(e, "a time of up to an hour, such as 30s", func(text string) (time.Duration, bool) {
			d, ok := parseDuration(text)
			return d, ok && d <= time.Hour
		})
	default:
		err = e.Unknown("name", "title", "language", "max_upload", "max_stored", "max_rows", "keep_uploads", "keep_trail", "storage", "periods", "datasets",
			"reports", "refresh_reports", "explore_timeout")
	}
	return err
}

func parse[T any](e flags.Entry, form string, convert func(string) (T, bool)) (T, error) {
	text, err := e.Value.Text()
	value, ok := convert(text)
	if err == nil && !ok {
		err = e.Value.Errorf("%s must be %s", e.Key, form)
	}
	return value, err
}

func parseSize(text string) (int64, bool) {
	n, err := humanize.ParseBytes(text)
	return int64(n), err == nil && n > 0 && n < math.MaxInt64/100
}

func parseDuration(text string) (time.Duration, bool) {
	if number, ok := strings.CutSuffix(text, "d"); ok {
		days, err := strconv.ParseUint(number, 10, 15)
		return time.Duration(days) * 24 * time.Hour, err == nil && days > 0
	}
	d, err := time.ParseDuration(text)
	return d, err == nil && d > 0
}

// readText reads one text for all languages, or a mapping by language.
func readText(n flags.Node) (locale.Text, error) {
	if !n.IsMapping() {
		text, err := n.Text()
		return locale.Text{locale.English: text}, err
	}
	texts := locale.Text{}
	return texts, n.Each(func(e flags.Entry) (err error) {
		language, ok := locale.Parse(e.Key)
		if !ok {
			return e.Unknown(languageCodes()...)
		}
		texts[language], err = e.Value.Text()
		return err
	})
}

func languageCodes() (codes []string) {
	for _, l := range locale.Languages() {
		codes = append(codes, string(l))
	}
	return codes
}
