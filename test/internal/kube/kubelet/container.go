package kubelet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/creack/pty"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/cri-streaming/pkg/streaming/remotecommand"
	utilexec "k8s.io/utils/exec"

	"github.com/garret-io/garret/test/internal/garrettest"
)

// container is a pod's first container. It has the methods that package
// cri-streaming asks of a runtime.
type container struct {
	pod  *corev1.Pod
	home string
	life context.Context
	kill context.CancelFunc

	main   *exec.Cmd
	stdin  io.WriteCloser
	output *output
}

func startContainer(ctx context.Context, pod *corev1.Pod, dir string) (c *container, err error) {
	c = &container{pod: pod, output: newOutput()}
	if c.home, err = os.MkdirTemp(dir, "pod"); err != nil {
		return nil, err
	}
	spec := pod.Spec.Containers[0]
	words := []string{"cat"} // in place of the image's program, one that stays
	if len(spec.Command) > 0 {
		words = slices.Concat(spec.Command, spec.Args)
	}
	c.life, c.kill = context.WithCancel(ctx)
	c.main = c.command(words)
	c.main.Stdout, c.main.Stderr = c.output, c.output
	if c.stdin, err = c.main.StdinPipe(); err != nil {
		return nil, err
	}
	return c, c.main.Start()
}

func (c *container) command(words []string) *exec.Cmd {
	command := exec.CommandContext(c.life, words[0], words[1:]...)
	command.Dir = c.home
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + c.home}
	command.WaitDelay = garrettest.Patience
	return command
}

// wait returns the exit code of the container's own program.
func (c *container) wait() int {
	_ = c.main.Wait() // ProcessState has the outcome
	c.kill()
	c.output.end()
	return c.main.ProcessState.ExitCode()
}

func (c *container) ExecInContainer(_ context.Context, _, _, _ string, words []string, stdin io.Reader, stdout, stderr io.WriteCloser,
	tty bool, sizes <-chan remotecommand.TerminalSize, _ time.Duration,
) (err error) {
	if len(words) == 0 {
		return errors.New("there is no command")
	}
	if tty {
		err = runAtTerminal(c.command(words), stdin, stdout, sizes)
	} else {
		err = runWithPipes(c.command(words), stdin, stdout, stderr)
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		return utilexec.CodeExitError{Err: exit, Code: exit.ExitCode()}
	}
	return err
}

func runWithPipes(command *exec.Cmd, stdin io.Reader, stdout, stderr io.Writer) error {
	command.Stdout, command.Stderr = stdout, stderr
	// With command.Stdin, Run would also wait for the client to close its end.
	pipe, err := command.StdinPipe()
	if err != nil {
		return err
	}
	go func() {
		feed(pipe, stdin)
		pipe.Close()
	}()
	return command.Run()
}

func runAtTerminal(command *exec.Cmd, stdin io.Reader, stdout io.Writer, sizes <-chan remotecommand.TerminalSize) error {
	terminal, err := pty.Start(command)
	if err != nil {
		return err
	}
	defer terminal.Close()
	go feed(terminal, stdin)
	if stdout == nil {
		stdout = io.Discard
	}
	closed := make(chan struct{})
	go func() {
		feed(stdout, terminal)
		close(closed)
	}()
	for {
		select {
		case size, open := <-sizes:
			if !open {
				sizes = nil
			} else if err := pty.Setsize(terminal, &pty.Winsize{Rows: size.Height, Cols: size.Width}); err != nil {
				return errors.Join(err, command.Process.Kill(), command.Wait())
			}
		case <-closed:
			return command.Wait()
		}
	}
}

// feed copies until either side ends, which is no fault. The client need not have asked for the stream.
func feed(to io.Writer, from io.Reader) {
	if from != nil {
		_, _ = io.Copy(to, from)
	}
}

// AttachContainer shows both of the program's streams as its standard output.
func (c *container) AttachContainer(ctx context.Context, _, _, _ string, stdin io.Reader, stdout, _ io.WriteCloser,
	tty bool, _ <-chan remotecommand.TerminalSize,
) error {
	if tty || stdout == nil {
		return errors.New("this kubelet attaches only with standard output and no terminal")
	}
	printed := len(c.output.String())
	go func() {
		feed(c.stdin, stdin)
		if stdin != nil && c.pod.Spec.Containers[0].StdinOnce {
			c.stdin.Close()
		}
	}()
	c.output.follow(ctx, printed, stdout)
	return nil
}

func (c *container) PortForward(_ context.Context, _, _ string, port int32, stream io.ReadWriteCloser) error {
	if !slices.ContainsFunc(c.pod.Spec.Containers[0].Ports, func(p corev1.ContainerPort) bool { return p.ContainerPort == port }) {
		return fmt.Errorf("nothing listens on port %d", port)
	}
	address := c.pod.Annotations[ForwardTo]
	if address == "" {
		_, err := io.Copy(stream, stream)
		return err
	}
	conn, err := new(net.Dialer).DialContext(c.life, "tcp", address)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(c.life, func() { _ = conn.Close() })()
	go func() {
		feed(conn, stream)
		_ = conn.Close()
	}()
	feed(stream, conn)
	return nil
}
