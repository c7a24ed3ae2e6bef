// Command tools links pinned versions of the programs that tests, the demo and
// releases need into a folder.
//
//	go run ./scripts/tools [-dir .tools] name[@version]...
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

func main() {
	log.SetFlags(0)
	dir := flag.String("dir", ".tools", "folder to install into")
	flag.Parse()
	root, err := filepath.Abs(*dir)
	if err != nil {
		log.Fatal(err)
	}
	for _, wanted := range flag.Args() {
		name, version, pinned := strings.Cut(wanted, "@")
		p, ok := programs[name]
		if !ok {
			log.Fatalf("%s is not listed in scripts/tools/programs.go", name)
		}
		if p.name = name; pinned {
			p.version = version
		}
		if err := install(context.Background(), root, p); err != nil {
			log.Fatalf("%s %s cannot be installed: %v\nPut that version on PATH, or install micromamba.", name, p.version, err)
		}
	}
}

// install takes the program from PATH, else conda-forge, else its makers.
func install(ctx context.Context, root string, p program) error {
	link := filepath.Join(root, "bin", p.name)
	if p.isAt(ctx, link) {
		return nil
	}
	path, err := exec.LookPath(p.name)
	if err != nil || !p.isAt(ctx, path) {
		if path, err = fromConda(ctx, root, p); err != nil {
			log.Printf("%s %s: %v; downloading it from its makers", p.name, p.version, err)
			if path, err = download(ctx, root, p); err != nil {
				return err
			}
		}
	}
	if !p.isAt(ctx, path) {
		return fmt.Errorf("%s does not run, or is another version", path)
	}
	log.Printf("%s %s: %s", p.name, p.version, path)
	if err := os.MkdirAll(filepath.Dir(link), 0o755); err != nil {
		return err
	}
	if err := os.Remove(link); err != nil && !os.IsNotExist(err) {
		return err
	}
	return os.Symlink(path, link)
}

// isAt reports whether path runs, and is the pinned version.
func (p program) isAt(ctx context.Context, path string) bool {
	command := exec.CommandContext(ctx, path, strings.Fields(p.versionFlags)...)
	command.Env = append(os.Environ(), "CHECKPOINT_DISABLE=1", "TF_CLI_CONFIG_FILE="+os.DevNull, "KUBECONFIG="+os.DevNull)
	output, err := command.Output()
	// Some conda-forge builds do not know their version, but their folder does.
	target, _ := os.Readlink(path)
	return err == nil && (regexp.MustCompile(`(^|[^\d.])`+regexp.QuoteMeta(p.version)+`($|\D)`).Match(output) ||
		strings.HasSuffix(cmp.Or(target, path), filepath.Join(p.condaPrefix(), "bin", p.name)))
}

func (p program) condaPrefix() string { return filepath.Join("conda", p.conda+"-"+p.version) }

func fromConda(ctx context.Context, root string, p program) (string, error) {
	prefix := filepath.Join(root, p.condaPrefix())
	path := filepath.Join(prefix, "bin", p.name)
	if p.isAt(ctx, path) { // one package may hold several programs
		return path, nil
	}
	for _, manager := range []string{"micromamba", "mamba", "conda"} {
		if _, err := exec.LookPath(manager); err != nil {
			continue
		}
		if err := os.RemoveAll(prefix); err != nil {
			return "", err
		}
		output, err := exec.CommandContext(ctx, manager, "create", "--yes", "--quiet", "--prefix", prefix,
			"--override-channels", "--channel", "conda-forge", p.conda+"=="+p.version).CombinedOutput()
		if err != nil {
			return "", fmt.Errorf("%s failed (%w): %s", manager, err, output)
		}
		return path, nil
	}
	return "", fmt.Errorf("it is not on PATH, and there is no micromamba, mamba or conda to install %s", p.conda)
}
