package lab

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

// startTimeout is generous, for machines that run several labs at once.
const startTimeout = 2 * time.Minute

// Process is a program that the lab has started.
type Process struct {
	path    string
	args    []string
	env     []string
	logPath string

	cmd  *exec.Cmd
	done chan struct{}
}

// Run starts a program with its output in a log file. It is killed when the lab stops, or when this process dies.
func (l *Lab) Run(path string, env []string, args ...string) (*Process, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	p := &Process{path: path, args: args, env: env, logPath: filepath.Join(l.Dir, fmt.Sprintf("%s-%d.log", filepath.Base(path), len(l.processes)))}
	if err := p.Start(); err != nil {
		return nil, err
	}
	l.processes = append(l.processes, p)
	return p, nil
}

func (l *Lab) runProgram(name string, args ...string) (*Process, error) {
	path, err := Program(name)
	if err != nil {
		return nil, err
	}
	return l.Run(path, nil, args...)
}

// Start starts a process that has ended, with the same arguments.
func (p *Process) Start() error {
	log, err := os.OpenFile(p.logPath, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd, done, started := exec.Command(p.path, p.args...), make(chan struct{}), make(chan error)
	cmd.Stdout, cmd.Stderr, cmd.Dir, cmd.SysProcAttr = log, log, filepath.Dir(p.logPath), dieWithParent()
	cmd.Env = append(append(os.Environ(), "AWS_EC2_METADATA_DISABLED=true", "KUBERNETES_SERVICE_HOST="), p.env...)
	go func() {
		// The parent's death is signalled when the thread that forked ends, so that must stay.
		runtime.LockOSThread()
		started <- cmd.Start()
		_ = cmd.Wait()
		close(done)
	}()
	p.cmd, p.done = cmd, done
	return <-started
}

// PID returns the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Signal sends a signal, unless the process has ended.
func (p *Process) Signal(signal syscall.Signal) { _ = p.cmd.Process.Signal(signal) }

// Done is closed when the process has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// ExitCode waits for the process to end. One that takes too long is killed, and gives -1.
func (p *Process) ExitCode() int {
	select {
	case <-p.done:
	case <-time.After(startTimeout):
		p.Kill()
	}
	return p.cmd.ProcessState.ExitCode()
}

// Kill ends the process at once, and waits for that.
func (p *Process) Kill() {
	p.Signal(syscall.SIGKILL)
	<-p.done
}

// Log returns all that the process has printed.
func (p *Process) Log() string {
	log, err := os.ReadFile(p.logPath)
	if err != nil {
		return err.Error()
	}
	return string(log)
}

// Tail returns the end of the log.
func (p *Process) Tail() string {
	lines := strings.Split(p.Log(), "\n")
	return strings.Join(lines[max(0, len(lines)-30):], "\n")
}

// await polls until check passes, and gives up if the process ends first.
func (p *Process) await(ctx context.Context, check func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		err := check(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-time.After(50 * time.Millisecond):
			continue
		case <-p.done:
			err = errors.New("it has exited")
		case <-ctx.Done():
		}
		return fmt.Errorf("%s did not come up: %w\n%s", filepath.Base(p.path), err, p.Tail())
	}
}

var takenPorts sync.Map

// FreePort returns a port that nothing listens on. It lies below the range for outgoing
// connections, so none of those can take it in the meantime.
func FreePort() int {
	for {
		port := 12000 + rand.IntN(20000)
		if _, taken := takenPorts.LoadOrStore(port, true); taken {
			continue
		}
		if listener, err := net.Listen("tcp", Address(port)); err == nil && listener.Close() == nil {
			return port
		}
	}
}

// Address returns a port's address on loopback.
func Address(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }
