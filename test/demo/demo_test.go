package main

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/garret-io/garret/test/internal/garrettest"
)

// With this variable the test binary is the demo, so that it can get a real signal.
const beDemo = "BE_THE_DEMO"

func TestMain(m *testing.M) {
	if os.Getenv(beDemo) != "" {
		main()
		return
	}
	m.Run()
}

func demo(t *testing.T, dir string) *exec.Cmd {
	t.Helper()
	command := exec.CommandContext(t.Context(), os.Args[0], "-garret", garrettest.Binary(t), "-dir", dir)
	command.Env, command.SysProcAttr = append(os.Environ(), beDemo+"=1"), &syscall.SysProcAttr{Setpgid: true}
	return command
}

func TestTheTourWorksAndCtrlCLeavesNothing(t *testing.T) {
	t.Parallel()
	shell := garrettest.NewShell(t)
	dir := filepath.Join(shell.Home, ".demo")
	var output garrettest.Logs
	running := demo(t, dir)
	running.Stdout, running.Stderr = &output, &output
	if err := running.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { t.Log(&output) })
	garrettest.Eventually(t, "the tour is printed", func() bool { return strings.Contains(output.String(), "Ctrl-C") })

	blocks := regexp.MustCompile(`(?m)(^  .*\n)+`).FindAllString(output.String(), -1)
	wanted := [][]string{
		{"Made the space shop in the cluster dev for team checkout", "shop web 0/1", "Shared the space shop", "team checkout quota in dev pods", "to sleep until it is used"},
		{"Ready", "clusterrole.rbac.authorization.k8s.io/reader created", "kube-system Active"},
		{"NAME STATUS AGE shop Active", "sketch Active", "deployment.apps/web", "garret-isolation"},
		{"dev Initialized", "shop dev team checkout", "sketch dev user ben", "SAVED CPU HOURS", "user ana", "deployments"},
	}
	if len(blocks) != len(wanted) {
		t.Fatalf("the tour has %d blocks of commands, want %d", len(blocks), len(wanted))
	}
	for i, block := range blocks {
		shell.Run(t, block, wanted[i]...)
	}
	readme, err := os.ReadFile("../../README.md")
	if err != nil {
		t.Fatal(err)
	}
	if first := strings.NewReplacer("  ", "", dir, ".demo").Replace(blocks[0]); !strings.Contains(string(readme), "```sh\n"+first+"```") {
		t.Errorf("the README does not have the tour's first block:\n%s", first)
	}

	if said, err := demo(t, dir).CombinedOutput(); err == nil || !strings.Contains(string(said), "no other demo is running") {
		t.Errorf("a second demo in the same folder got %v: %s", err, said)
	}
	shell.Run(t, "source .demo/ana.env && garret whoami", "ana")

	group := -running.Process.Pid // a terminal signals the whole group
	if err := errors.Join(syscall.Kill(group, syscall.SIGINT), running.Wait()); err != nil {
		t.Fatalf("Ctrl-C: %v", err)
	}
	if err := syscall.Kill(group, 0); !errors.Is(err, syscall.ESRCH) {
		t.Errorf("a process of the demo is left: %v", err)
	}
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the demo's folder is left: %v", err)
	}
}
