package main

import (
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestThePublicOptionsAreThoseOfSpec(t *testing.T) {
	want, err := generate("../../" + from)
	if err != nil {
		t.Fatal(err)
	}
	got, err := os.ReadFile("../../" + to)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(want), string(got)); diff != "" {
		t.Errorf("run go generate in the top directory (-want +got):\n%s", diff)
	}
}
