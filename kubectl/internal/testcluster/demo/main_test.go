package main

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// inScratch gives the demo a temporary folder, and checks that it leaves no file
// there and no process behind.
func inScratch(t *testing.T) string {
	scratch, err := os.MkdirTemp("", "demo") // t.TempDir is too long for a socket's path
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("TMPDIR", scratch)
	t.Cleanup(func() {
		defer os.RemoveAll(scratch)
		if left, _ := os.ReadDir(scratch); len(left) > 0 {
			t.Errorf("the demo left %v", left)
		}
		processes, _ := filepath.Glob("/proc/[0-9]*/cmdline")
		for _, path := range processes {
			if command, _ := os.ReadFile(path); strings.Contains(string(command), scratch) {
				t.Errorf("the demo left the process %q", command)
			}
		}
	})
	return scratch
}

func TestDemoRunsAndCleansUp(t *testing.T) {
	inScratch(t)
	if err := run(t.Context()); err != nil {
		t.Fatal(err)
	}
}

func TestInterruptedDemoCleansUp(t *testing.T) {
	state := filepath.Join(inScratch(t), "*", "demo", "terraform.tfstate")
	ctx, interrupt := context.WithCancel(t.Context())
	go func() {
		defer interrupt()
		for applying := []string(nil); applying == nil && ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
			applying, _ = filepath.Glob(state)
		}
	}()
	if err := run(ctx); err == nil || !strings.Contains(err.Error(), "terraform apply") {
		t.Errorf("the demo ended with %v, and not in its apply", err)
	}
}
