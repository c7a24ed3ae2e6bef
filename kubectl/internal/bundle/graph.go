package bundle

import (
	"maps"
	"slices"
	"sync/atomic"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/change"
)

// graph says which objects wait for which. Objects meet at gates, so that it grows
// with their number, and not with the number of pairs.
type graph struct {
	nodes []*node
	byKey map[string]*node
	gates map[gateName]*gate
}

// node is one desired object.
type node struct {
	change.Change
	class string
	// It is written when needs are open, and counts as ready only when readyAfter are.
	needs, readyAfter []*gate
	// It holds up these until it is written, and until it is ready.
	written, ready []*gate
	// settles is set for a webhook that the API server must be given time to take up.
	settles bool
}

// gateName stands for the objects of one wave with one tag, once written or once ready.
type gateName struct {
	tag   string
	wave  int
	ready bool
}

type gate struct {
	gateName
	providers []*node
	wanted    bool // an object that is written waits here
	left      atomic.Int32
	failed    atomic.Bool
	open      chan struct{}
}

const wholeWave = "wave"

func newGraph(changes []change.Change) *graph {
	g := &graph{byKey: map[string]*node{}, gates: map[gateName]*gate{}}
	waves := map[int]bool{}
	for _, c := range changes {
		n := &node{Change: c, class: classOf(c.Ref())}
		g.nodes, g.byKey[c.Desired.Object.Key()], waves[c.Desired.Wave] = append(g.nodes, n), n, true
		for _, tag := range append(tagsOf(c.Desired.Object), wholeWave) {
			g.provide(n, tag)
		}
	}
	order := slices.Sorted(maps.Keys(waves))
	for _, n := range g.nodes {
		if i := slices.Index(order, n.Desired.Wave); i > 0 {
			n.needs = append(n.needs, g.gates[gateName{wholeWave, order[i-1], true}])
		}
		for _, class := range writtenAfter[n.class] {
			g.need(n, class, false)
		}
		for _, reference := range references {
			g.need(n, reference.tag(n.Desired.Object), reference.ready)
		}
	}
	g.orderWebhooks()
	g.breakCycles()
	return g
}

func (g *graph) provide(n *node, tag string) {
	for ready, held := range map[bool]*[]*gate{false: &n.written, true: &n.ready} {
		name := gateName{tag, n.Desired.Wave, ready}
		if g.gates[name] == nil {
			g.gates[name] = &gate{gateName: name, open: make(chan struct{})}
		}
		at := g.gates[name]
		at.providers, *held = append(at.providers, n), append(*held, at)
		at.left.Add(1)
	}
}

// need has n wait for the objects of its wave that have a tag. Those of earlier
// waves are ready by then, and the user has put those of later ones after it.
func (g *graph) need(n *node, tag string, ready bool) {
	if at := g.gates[gateName{tag, n.Desired.Wave, ready}]; at != nil && !slices.Contains(n.needs, at) {
		n.needs, at.wanted = append(n.needs, at), at.wanted || n.Writes()
	}
}

// breakCycles drops the needs that close a circle, as an account does that names
// itself. The server's refusals are retried.
func (g *graph) breakCycles() {
	const visiting, visited = 1, 2
	state := map[any]int{}
	var visit func(*node)
	circular := func(at *gate) bool {
		if state[at] != 0 {
			return state[at] == visiting
		}
		if slices.ContainsFunc(at.providers, func(n *node) bool { return state[n] == visiting }) {
			return true
		}
		state[at] = visiting
		for _, n := range at.providers {
			visit(n)
		}
		state[at] = visited
		return false
	}
	visit = func(n *node) {
		if state[n] == 0 {
			state[n] = visiting
			n.needs, n.readyAfter = slices.DeleteFunc(n.needs, circular), slices.DeleteFunc(n.readyAfter, circular)
			state[n] = visited
		}
	}
	for _, n := range g.nodes {
		visit(n)
	}
}

// pass reports that one object no longer holds up the gates.
func pass(gates []*gate, ok bool) {
	for _, at := range gates {
		if !ok {
			at.failed.Store(true)
		}
		if at.left.Add(-1) == 0 {
			close(at.open)
		}
	}
}

// await reports whether all that the gates wait for has succeeded.
func await(gates []*gate) bool {
	return !slices.ContainsFunc(gates, func(at *gate) bool { <-at.open; return at.failed.Load() })
}
