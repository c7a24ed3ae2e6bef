package main

import (
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// meter forwards TCP connections to the API server, and counts their bytes.
type meter struct {
	listener net.Listener
	bytes    atomic.Int64
}

func newMeter(server string) (*meter, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	m := &meter{listener: listener}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			upstream, err := net.Dial("tcp", server)
			if err != nil {
				client.Close()
				continue
			}
			go m.forward(client, upstream)
			go m.forward(upstream, client)
		}
	}()
	return m, nil
}

func (m *meter) forward(from, to net.Conn) {
	defer to.Close()
	_, _ = io.Copy(to, io.TeeReader(from, m)) // it ends when either side hangs up
}

func (m *meter) Write(p []byte) (int, error) {
	m.bytes.Add(int64(len(p)))
	return len(p), nil
}

func (m *meter) url() string { return "https://" + m.listener.Addr().String() }
func (m *meter) close()      { m.listener.Close() }

// children samples the CPU time and peak memory of the providers that a CLI starts.
type children struct {
	stop func()

	mu   sync.Mutex
	cpu  map[string]time.Duration
	peak int64
}

func watchChildren(parent int) *children {
	done := make(chan struct{})
	c := &children{stop: func() { close(done) }, cpu: map[string]time.Duration{}}
	go func() {
		for {
			lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", parent))
			for _, list := range lists {
				pids, _ := os.ReadFile(list)
				for pid := range strings.FieldsSeq(string(pids)) {
					c.sample(pid)
				}
			}
			select {
			case <-done:
				return
			case <-time.After(40 * time.Millisecond):
			}
		}
	}()
	return c
}

func (c *children) sample(pid string) {
	stat, _ := os.ReadFile("/proc/" + pid + "/stat")
	status, _ := os.ReadFile("/proc/" + pid + "/status")
	_, rest, isProvider := strings.Cut(string(stat), "(terraform-provi) ")
	_, peak, running := strings.Cut(string(status), "VmHWM:")
	if !isProvider || !running {
		return
	}
	number := func(text string, field int) int64 {
		n, _ := strconv.ParseInt(strings.Fields(text)[field], 10, 64)
		return n
	}
	const userTicks, systemTicks, tick = 11, 12, 10 * time.Millisecond
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cpu[pid] = time.Duration(number(rest, userTicks)+number(rest, systemTicks)) * tick
	c.peak = max(c.peak, number(peak, 0)<<10)
}

// usage returns the CPU time of all the processes, and the peak bytes of the largest.
func (c *children) usage() (cpu time.Duration, peak int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, used := range c.cpu {
		cpu += used
	}
	return cpu, c.peak
}
