// Command bench times the real CLI on a throwaway cluster, with this provider and
// its yardsticks in turn. It needs Linux, whose /proc it reads.
//
//	bench [flags] [name=path/to/another/provider]...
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
	"strconv"
	"strings"
	"syscall"

	"github.com/terraform-provider-kubectl/terraform-provider-kubectl/kubectl/internal/testcluster"
)

var (
	sizes  = flag.String("sizes", "200,1000", "numbers of ConfigMaps")
	runs   = flag.Int("runs", 3, "runs of each subject; the medians are printed")
	crds   = flag.Int("crds", 200, "unrelated CRDs in the cluster")
	only   = flag.String("only", "", "run only the subjects whose names match this expression")
	argo   = flag.String("argocd", filepath.Join(testcluster.Root(), "..", "shared", "real", "argocd-v3.5.1.yaml"), "Argo CD's install manifest; skipped if absent")
	remote = flag.Bool("remote", false, "keep state in an http backend on loopback, not in a local file")
	waits  = flag.Int("waits", 200, "concurrent waits whose idle CPU time is measured, or 0")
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

func run(ctx context.Context) (err error) {
	wanted, err := regexp.Compile(*only)
	if err != nil {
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
	subjects, err := b.subjects(ctx, flag.Args())
	if err != nil {
		return err
	}
	for size := range strings.FieldsFuncSeq(*sizes, func(r rune) bool { return r == ',' }) {
		count, err := strconv.Atoi(size)
		if err != nil {
			return fmt.Errorf("-sizes: %w", err)
		}
		if err := b.compare(ctx, size+" ConfigMaps", configMaps(count), subjects, wanted); err != nil {
			return err
		}
	}
	if text, err := os.ReadFile(*argo); err != nil {
		fmt.Printf("\nArgo CD is skipped: %v\n", err)
	} else if err := b.compare(ctx, "Argo CD", string(text), subjects[:2], wanted); err != nil {
		return err
	}
	if *waits == 0 {
		return nil
	}
	return b.idle(ctx, *waits)
}

func configMaps(count int) string {
	documents := make([]string, count)
	for i := range documents {
		documents[i] = fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: bench-%d\n  namespace: default\ndata:\n  colour: blue\n  index: \"%[1]d\"\n", i)
	}
	return strings.Join(documents, "---\n")
}
