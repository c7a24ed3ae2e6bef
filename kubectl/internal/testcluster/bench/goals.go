package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"text/tabwriter"
)

// goal bounds one figure of ours, or its ratio to the best of some others.
type goal struct {
	ours    cell
	column  int
	against []cell // none for a bound on the figure itself
	// faster says that the ratio is theirs to ours, and the bound its least value.
	faster bool
	bound  float64
}

// goalsAt returns the project's goals, which are meant for the sizes 200 and 1,000.
func goalsAt(sizes []int) (goals []goal) {
	faster := func(bound float64, title, step, ours string, others ...string) {
		g := goal{ours: cell{title, ours, step}, faster: true, bound: bound}
		for _, other := range others {
			g.against = append(g.against, cell{title, other, step})
		}
		goals = append(goals, g)
	}
	faster(1, argoTitle, apply, ourBundle, kubectl)
	goals = append(goals, goal{ours: cell{oneTitle, ourManifests, plan}, against: []cell{{oneTitle, releasedManifests, plan}}, bound: 1.2})
	if len(sizes) == 0 {
		return goals
	}
	first, last := sizes[0], sizes[len(sizes)-1]
	faster(2, configMapsTitle(last), apply, ourBundle, kapp, kubectl)
	faster(2, configMapsTitle(last), plan, ourBundle, kapp)
	faster(1.5, configMapsTitle(last), destroy, ourBundle, kapp, kubectl)
	faster(10, chartTitle(last), apply, ourChart, helmRelease)
	faster(3, chartTitle(last), apply, ourChart, helm)
	changed := cell{changeTitle(last), ourBundle, change}
	goals = append(goals, goal{ours: changed, column: writes, bound: 1}, goal{ours: changed, column: requests, bound: 10})
	for _, step := range lifecycle {
		large := cell{configMapsTitle(last * largeFactor), ourBundle, step}
		goals = append(goals, goal{ours: large, against: []cell{{configMapsTitle(last), ourBundle, step}}, bound: 12},
			goal{ours: large, column: providerMegabytes, bound: 400})
	}
	faster(1.5, configMapsTitle(first), apply, ourManifests, alekc3)
	faster(1.5, configMapsTitle(first), plan, ourManifests, alekc3)
	for _, size := range sizes {
		faster(1, configMapsTitle(size), destroy, ourManifests, alekc3)
	}
	return goals
}

// needs reports whether the goal has to have a subject's figures for a work.
func (g goal) needs(title, subject string) bool {
	return slices.ContainsFunc(append([]cell{g.ours}, g.against...), func(c cell) bool { return c.work == title && c.subject == subject })
}

// value is not known unless ours and all the others have been measured.
func (g goal) value(measured results) (value float64, known bool) {
	best := math.Inf(1)
	for _, other := range g.against {
		if measured[other] == nil {
			return 0, false
		}
		best = min(best, medians(measured[other])[g.column])
	}
	if measured[g.ours] == nil {
		return 0, false
	}
	switch ours := medians(measured[g.ours])[g.column]; {
	case g.against == nil:
		return ours, true
	case g.faster:
		return best / ours, true
	default:
		return ours / best, true
	}
}

func (g goal) String() string {
	var others []string
	for _, other := range g.against {
		if other.work == g.ours.work {
			others = append(others, other.subject)
		} else {
			others = append(others, other.work)
		}
	}
	switch {
	case g.faster:
		return fmt.Sprintf("at least %g× as fast as %s", g.bound, strings.Join(others, " and "))
	case others != nil:
		return fmt.Sprintf("at most %g× the time of %s", g.bound, others[0])
	}
	return fmt.Sprintf("at most %g %s", g.bound, headings[g.column])
}

// printGoals leaves out the goals for which nothing of ours was run.
func printGoals(out io.Writer, goals []goal, measured results) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nGoals\tsubject\tstep\tgoal\tmeasured\t")
	for _, g := range goals {
		if measured[g.ours] == nil {
			continue
		}
		outcome := "\tnot compared"
		if value, known := g.value(measured); known && (g.faster && value >= g.bound || !g.faster && value <= g.bound) {
			outcome = fmt.Sprintf("%.2f\tmet", value)
		} else if known {
			outcome = fmt.Sprintf("%.2f\tMISSED", value)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", g.ours.work, g.ours.subject, g.ours.step, g, outcome)
	}
	return table.Flush()
}
