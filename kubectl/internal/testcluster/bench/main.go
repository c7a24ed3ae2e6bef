// Command bench times the real CLI on a throwaway cluster, with this provider and
// its yardsticks in turn, and holds the figures against the project's goals. It
// needs Linux, whose /proc it reads.
//
//	bench [flags] [name=path/to/another/kubectl/provider]...
//
// The goals for kubectl_manifest compare it with the provider named alekc3.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/testcluster"
)

const allParts = "bundle,argocd,change,one,chart,large,manifests,waits"

var (
	parts     = flag.String("parts", allParts, "the parts to run, in this order")
	sizes     = flag.String("sizes", "200,1000", "numbers of ConfigMaps; change and chart take the last, and large ten times that")
	runs      = flag.Int("runs", 3, "runs of each subject; the medians are printed")
	enough    = flag.Duration("enough", 0, "run a subject no more once it has spent this long on one table")
	crds      = flag.Int("crds", 200, "unrelated CRDs in the cluster")
	only      = flag.String("only", "", "run only the subjects whose names match this expression")
	goalsOnly = flag.Bool("goals", false, "in each table, run only the subjects that a goal compares")
	argo      = flag.String("argocd", filepath.Join(testcluster.Root(), "..", "shared", "real", "argocd-v3.5.1.yaml"), "Argo CD's install manifest; skipped if absent")
	remote    = flag.Bool("remote", false, "keep state in an http backend on loopback, not in a local file")
	waits     = flag.Int("waits", 200, "concurrent waits whose idle CPU time is measured, or 0")

	releasedPath     = flag.String("released", "", "path of a released build of this provider")
	kappPath         = flag.String("kapp", "", "path of kapp")
	helmPath         = flag.String("helm", "", "path of the Helm CLI")
	helmProviderPath = flag.String("helm-provider", "", "path of terraform-provider-helm 3")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func list(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' })
}

func checkFlags() (counts []int, err error) {
	for _, size := range list(*sizes) {
		count, err := strconv.Atoi(size)
		if err != nil || count < 1 {
			return nil, fmt.Errorf("-sizes: %q is not a number above 0", size)
		}
		counts = append(counts, count)
	}
	for _, part := range list(*parts) {
		if !slices.Contains(list(allParts), part) {
			return nil, fmt.Errorf("-parts: %q is none of %s", part, allParts)
		}
	}
	return counts, nil
}

func run(ctx context.Context) (err error) {
	counts, err := checkFlags()
	named, patternErr := regexp.Compile(*only)
	if err = errors.Join(err, patternErr); err != nil {
		return err
	}
	cluster, err := testcluster.Start(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()
	b, err := newBench(ctx, cluster)
	if err != nil {
		return err
	}
	defer b.meter.close()
	if *remote {
		b.backend = newBackend()
		defer b.backend.server.Close()
	}
	goals := goalsAt(counts)
	b.wanted = func(title, subject string) bool {
		return named.MatchString(subject) && (!*goalsOnly || slices.ContainsFunc(goals, func(g goal) bool { return g.needs(title, subject) }))
	}
	all, err := b.gather(ctx, flag.Args())
	if err != nil {
		return err
	}
	b.awaitQuiet(ctx)
	for _, part := range list(*parts) {
		if err = b.runPart(ctx, part, counts, all); err != nil {
			break
		}
	}
	return errors.Join(err, printGoals(os.Stdout, goals, b.results))
}

func (b *bench) runPart(ctx context.Context, part string, sizes []int, all subjects) (err error) {
	compare := func(w work, subjects []subject, names ...string) {
		if err == nil {
			err = b.compare(ctx, w, slices.DeleteFunc(slices.Clone(subjects), func(s subject) bool { return names != nil && !slices.Contains(names, s.name) }))
		}
	}
	for i, size := range sizes {
		switch last := i == len(sizes)-1; {
		case part == "bundle":
			compare(configMaps(size), all.wholeFile)
		case part == "manifests":
			compare(configMaps(size), all.eachDocument)
		case part == "change" && last:
			compare(oneChanged(size), all.wholeFile)
		case part == "chart" && last:
			compare(chart(size), all.chart)
		case part == "large" && last:
			compare(configMaps(size), all.wholeFile, ourBundle)
			compare(configMaps(size*largeFactor), all.wholeFile, ourBundle)
		}
	}
	switch {
	case part == "one":
		compare(oneObject(), all.eachDocument, ourManifests, releasedManifests)
	case part == "argocd":
		text, readErr := os.ReadFile(*argo)
		if readErr != nil {
			fmt.Printf("\nArgo CD is skipped: %v\n", readErr)
			return nil
		}
		// Not kapp, which would wait for the rollouts.
		compare(work{title: argoTitle, input: files{"all.yaml": string(text)}, steps: lifecycle}, all.wholeFile, kubectl, ourBundle, releasedBundle)
	case part == "waits" && *waits > 0:
		return b.idle(ctx, *waits)
	}
	return err
}
