package main

import (
	"bufio"
	"embed"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
)

//go:embed schema.sql baselines tables
var scripts embed.FS

// A baseline does its untimed preparation and returns the commands that, side
// by side, do a job in the database at url.
type baseline func(b *bench, url string) ([]command, error)

// A rival is one of the ways that may be the fastest.
type rival struct {
	name string
	way  baseline
}

// script runs one of the embedded scripts. It is fed a generated file, or runs
// in the directory of a set of them if input is SET/, or neither if that is empty.
func script(name, input string) baseline {
	return func(b *bench, url string) ([]command, error) {
		c := b.psql(url, input, "-f", filepath.Join(b.scriptDir(), name))
		if strings.HasSuffix(input, "/") {
			c.dir, c.stdin = c.stdin, ""
		}
		return []command{c}, nil
	}
}

func oneCopy(table, input string) baseline {
	return func(b *bench, url string) ([]command, error) {
		return []command{b.copyFrom(url, table, input)}, nil
	}
}

// twoCopies runs \copy twice at once, on halves split beforehand.
func twoCopies(table, input string) baseline {
	return func(b *bench, url string) ([]command, error) {
		first, second := "half-1-"+input, "half-2-"+input
		err := split(b.file(input), b.file(first), b.file(second))
		return []command{b.copyFrom(url, table, first), b.copyFrom(url, table, second)}, err
	}
}

func (b *bench) copyFrom(url, table, input string) command {
	return b.psql(url, input, "-c", `\copy `+table+` FROM pstdin CSV HEADER`)
}

// psql returns a psql command that reads a generated file, unless input is empty.
func (b *bench) psql(url, input string, args ...string) command {
	c := command{args: append([]string{b.psqlPath, "-Xq", "-v", "ON_ERROR_STOP=1", "-d", url}, args...), dir: b.workDir()}
	if input != "" {
		c.stdin = b.file(input)
	}
	return c
}

// split cuts a CSV file with one line to a record in two, each with the header.
func split(path, first, second string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	lineAt := func(offset int64) ([]byte, error) {
		return bufio.NewReader(io.NewSectionReader(f, offset, info.Size())).ReadBytes('\n')
	}
	header, err := lineAt(0)
	if err != nil {
		return err
	}
	rest, err := lineAt(info.Size() / 2)
	if err != nil {
		return err
	}
	middle := info.Size()/2 + int64(len(rest))
	return errors.Join(
		writeFile(first, io.NewSectionReader(f, 0, middle)),
		writeFile(second, io.NewSectionReader(f, 0, int64(len(header))), io.NewSectionReader(f, middle, info.Size())),
	)
}

func firstLine(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	line, err := bufio.NewReader(f).ReadString('\n')
	return strings.TrimSpace(line), err
}

// writeFile syncs what it writes, so that the disk is idle when timing begins.
func writeFile(path string, parts ...io.Reader) error {
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(f, io.MultiReader(parts...))
	return errors.Join(err, f.Sync(), f.Close())
}
