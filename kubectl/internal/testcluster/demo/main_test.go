package main

import (
	"os"
	"testing"
)

func TestDemoRunsAndCleansUp(t *testing.T) {
	scratch, err := os.MkdirTemp("", "demo") // t.TempDir is too long for a socket's path
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(scratch)
	t.Setenv("TMPDIR", scratch)
	if err := run(t.Context()); err != nil {
		t.Fatal(err)
	}
	if left, _ := os.ReadDir(scratch); len(left) > 0 {
		t.Errorf("the demo left %v", left)
	}
}
