package kubelet

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/garret-io/garret/test/internal/garrettest"
)

// EchoPort is the port of the pods that [Kubelet.RunPod] makes.
const EchoPort = 8080

// RunPod has kubectl make a pod on this node, and returns its name once it runs
// a shell script. The pod meets the restricted Pod Security level and states its
// resources. The namespace needs its default ServiceAccount.
func (k *Kubelet) RunPod(t testing.TB, kubectl Kubectl, script string) string {
	t.Helper()
	quoted, err := json.Marshal(script)
	must(t, err)
	manifest := fmt.Sprintf(`{"apiVersion": "v1", "kind": "Pod", "metadata": {"generateName": "pod-"}, "spec": {
		"nodeName": %q, "restartPolicy": "Never",
		"securityContext": {"runAsNonRoot": true, "seccompProfile": {"type": "RuntimeDefault"}},
		"containers": [{"name": "main", "image": "none", "command": ["sh", "-c", %s], "stdin": true, "stdinOnce": true,
			"ports": [{"containerPort": %d}], "resources": {"limits": {"cpu": "10m", "memory": "16Mi"}},
			"securityContext": {"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}}}]}}`, k.Node, quoted, EchoPort)
	name := kubectl.Run(t, manifest, "create", "--filename=-", "--validate=false", "--output=jsonpath={.metadata.name}").stdout.String()
	kubectl.Run(t, "", "wait", "pod/"+name, "--for=condition=Ready", "--timeout="+garrettest.Patience.String())
	return name
}

// Check runs kubectl's logs, exec, cp, attach and port-forward over both
// protocols, as subtests. The kubeconfig is a path, and its user must be able to
// make pods in the namespace, which stay there.
func (k *Kubelet) Check(t *testing.T, kubeconfig, namespace string) {
	for _, protocol := range []Protocol{WebSocket, SPDY} {
		t.Run(string(protocol), func(t *testing.T) {
			kubectl := Kubectl{kubeconfig, namespace, protocol}
			pod := k.RunPod(t, kubectl, `echo started; while read -r line; do echo "heard $line"; done; echo ended`)
			t.Run("exec", func(t *testing.T) { checkExec(t, kubectl, pod) })
			t.Run("terminal", func(t *testing.T) { checkTerminal(t, kubectl, pod) })
			t.Run("cp", func(t *testing.T) { checkCopy(t, kubectl, pod) })
			t.Run("port-forward", func(t *testing.T) { checkPortForward(t, kubectl, pod) })
			t.Run("attach and logs", func(t *testing.T) { checkAttachAndLogs(t, kubectl, pod) }) // ends the pod
		})
	}
}

// payload spans many frames and buffers, and is not text.
func payload() string {
	data := make([]byte, 1<<20)
	rand.Read(data)
	return string(data)
}

func checkExec(t *testing.T, kubectl Kubectl, pod string) {
	s := kubectl.Start(t, "exec", "--stdin", pod, "--", "sh", "-c", `cat; echo closed; printf '%s-stream\n' second >&2; exit 42`)
	s.Say(t, "hello")
	s.Await(t, "hello")
	must(t, s.Stdin.Close())
	s.wantExit(t, 42)
	s.wantOutput(t, "hello\nclosed\n")
	s.wantUpgrade(t)
	if !strings.Contains(s.stderr.String(), "second-stream") {
		t.Errorf("standard error was lost: %s", s)
	}
}

func checkTerminal(t *testing.T, kubectl Kubectl, pod string) {
	keyboard, device, err := pty.Open()
	must(t, err)
	defer keyboard.Close()
	defer device.Close()
	must(t, pty.Setsize(device, &pty.Winsize{Rows: 24, Cols: 80}))
	s := kubectl.prepare(t, "exec", "--stdin", "--tty", pod, "--", "sh", "-c", `stty -echo; echo ready; while read -r _; do stty size; done; exit 7`)
	s.command.Stdin, s.command.Stdout = device, device
	s.start(t)
	go feed(s.stdout, keyboard)
	s.Await(t, "ready")

	// A size travels beside the input, so it may arrive after a question about it.
	awaitSize := func(size string) {
		garrettest.Eventually(t, "the terminal's size is "+size, func() bool {
			_, err := keyboard.WriteString("\n")
			must(t, err)
			return strings.Contains(s.stdout.String(), size)
		})
	}
	awaitSize("24 80")
	must(t, pty.Setsize(device, &pty.Winsize{Rows: 50, Cols: 132}))
	must(t, s.command.Process.Signal(syscall.SIGWINCH))
	awaitSize("50 132")

	const endOfInput = "\x04"
	_, err = keyboard.WriteString(endOfInput)
	must(t, err)
	s.wantExit(t, 7)
	s.wantUpgrade(t)
}

func checkCopy(t *testing.T, kubectl Kubectl, pod string) {
	sent, returned := payload(), filepath.Join(t.TempDir(), "returned")
	kubectl.Run(t, "", "cp", garrettest.WriteFile(t, "sent", sent), pod+":copy").wantUpgrade(t)
	kubectl.Run(t, "", "cp", pod+":copy", returned).wantUpgrade(t)
	got, err := os.ReadFile(returned)
	must(t, err)
	if string(got) != sent {
		t.Errorf("the %d bytes that came back differ from the %d that were sent", len(got), len(sent))
	}
}

func checkPortForward(t *testing.T, kubectl Kubectl, pod string) {
	s := kubectl.Start(t, "port-forward", "--address=127.0.0.1", pod, fmt.Sprint(":", EchoPort))
	address := s.Await(t, `Forwarding from (\S+) ->`)[1]
	for range 2 { // connections share the tunnel, which must outlast each
		connection, err := net.Dial("tcp", address)
		must(t, err)
		must(t, connection.SetDeadline(time.Now().Add(garrettest.Patience)))
		sent := payload()
		go feed(connection, strings.NewReader(sent))
		got := make([]byte, len(sent))
		if _, err := io.ReadFull(connection, got); err != nil || string(got) != sent {
			t.Errorf("the echo differs (%v): %s", err, s)
		}
		connection.Close()
	}
	s.wantUpgrade(t)
}

func checkAttachAndLogs(t *testing.T, kubectl Kubectl, pod string) {
	logs := kubectl.Start(t, "logs", "--follow", pod)
	logs.Await(t, "started")
	kubectl.Run(t, "", "logs", pod).wantOutput(t, "started\n")

	attached := kubectl.Start(t, "attach", "--stdin", "--quiet", pod)
	attached.Say(t, "hello")
	attached.Await(t, "heard hello")
	logs.Await(t, "heard hello")

	must(t, attached.Stdin.Close())
	attached.wantExit(t, 0)
	attached.wantOutput(t, "heard hello\nended\n")
	attached.wantUpgrade(t)
	logs.wantExit(t, 0)
	logs.wantOutput(t, "started\nheard hello\nended\n")
}
