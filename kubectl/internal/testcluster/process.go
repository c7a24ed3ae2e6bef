package testcluster

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"time"
)

// Root returns the project's top folder.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "..")
}

// Tool returns the path of a program that `make tools` has installed.
// KUBECTL_TEST_TOOLS may name a folder with other versions of some.
func Tool(name string) string {
	if dir := os.Getenv("KUBECTL_TEST_TOOLS"); dir != "" {
		if path := filepath.Join(dir, name); isFile(path) {
			return path
		}
	}
	return filepath.Join(Root(), ".tools", "bin", name)
}

func isFile(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// process is a server that we started, and alone may end.
type process struct {
	name, log string
	command   *exec.Cmd
	exited    chan struct{}
}

func startProcess(dir, name string, args ...string) (*process, error) {
	log, err := os.CreateTemp(dir, name+"-*.log")
	if err != nil {
		return nil, err
	}
	defer log.Close()
	p := &process{name: name, log: log.Name(), command: exec.Command(Tool(name), args...), exited: make(chan struct{})}
	p.command.Stdout, p.command.Stderr, p.command.SysProcAttr = log, log, childAttributes()
	p.command.Env = []string{"HOME=" + dir, "ETCD_UNSUPPORTED_ARCH=" + runtime.GOARCH}
	if err := p.command.Start(); err != nil {
		return nil, fmt.Errorf("%w: run `make tools`", err)
	}
	go func() {
		_ = p.command.Wait() // it ends by being killed
		close(p.exited)
	}()
	return p, nil
}

func (p *process) kill() {
	_ = p.command.Process.Kill() // it may have exited
	<-p.exited
}

// await polls until ready succeeds, and explains a process that dies meanwhile.
func (p *process) await(ctx context.Context, ready func() error) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	for {
		err := ready()
		if err == nil {
			return nil
		}
		select {
		case <-time.After(50 * time.Millisecond):
			continue
		case <-ctx.Done():
		case <-p.exited:
		}
		log, _ := os.ReadFile(p.log)
		return fmt.Errorf("%s did not start: %w\n%s", p.name, err, log[max(0, len(log)-2000):])
	}
}

func freePort() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), nil
}
