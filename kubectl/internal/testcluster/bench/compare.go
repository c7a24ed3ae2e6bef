package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
)

// The columns of a sample.
const (
	seconds = iota
	requests
	writes
	megabytes
	providerSeconds
	providerMegabytes
	columns
)

var headings = [columns]string{"seconds", "requests", "writes", "MB on the wire", "provider CPU s", "provider peak MB"}

type sample [columns]float64

// cell names one line of one table.
type cell struct{ work, subject, step string }

type results map[cell][]sample

// compare runs the subjects in turn, and prints the medians. It leaves out those
// that an earlier part has measured at the same work.
func (b *bench) compare(ctx context.Context, w work, subjects []subject) error {
	subjects = slices.DeleteFunc(slices.Clone(subjects), func(s subject) bool {
		return !b.wanted(w.title, s.name) || b.results[cell{w.title, s.name, apply}] != nil
	})
	if len(subjects) == 0 {
		return nil
	}
	spent := map[string]time.Duration{}
	for run := range *runs {
		for _, s := range subjects {
			if *enough > 0 && spent[s.name] >= *enough {
				continue
			}
			log.Printf("%s, run %d: %s", w.title, run+1, s.name)
			start := time.Now()
			if err := b.runOnce(ctx, w, s); err != nil {
				return err
			}
			spent[s.name] += time.Since(start)
		}
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\n%s\tstep\t%s\tsamples\n", w.title, strings.Join(headings[:], "\t"))
	for _, s := range subjects {
		for _, step := range slices.Compact(slices.Clone(w.steps)) {
			if samples := b.results[cell{w.title, s.name, step}]; samples != nil {
				m := medians(samples)
				fmt.Fprintf(table, "%s\t%s\t%.2f\t%.0f\t%.0f\t%.2f\t%.2f\t%.0f\t%d\n", s.name, step,
					m[seconds], m[requests], m[writes], m[megabytes], m[providerSeconds], m[providerMegabytes], len(samples))
			}
		}
	}
	return table.Flush()
}

func (b *bench) runOnce(ctx context.Context, w work, s subject) error {
	workspace, err := b.workspace(ctx, s, w.input)
	if err != nil {
		return fmt.Errorf("%s: %w", s.name, err)
	}
	for _, step := range w.steps {
		command := s.commands[step]
		if step == change {
			if err := w.edit.writeTo(workspace); err != nil {
				return err
			}
			command = s.commands[apply]
		}
		if command == "" {
			continue
		}
		taken, err := b.measure(ctx, workspace, strings.Fields(command))
		if err != nil {
			return fmt.Errorf("%s, %s: %w", s.name, step, err)
		}
		at := cell{w.title, s.name, step}
		b.results[at] = append(b.results[at], taken)
	}
	return b.settle(ctx)
}

func medians(samples []sample) (middle sample) {
	for column := range middle {
		var values []float64
		for _, s := range samples {
			values = append(values, s[column])
		}
		slices.Sort(values)
		middle[column] = (values[(len(values)-1)/2] + values[len(values)/2]) / 2
	}
	return middle
}
