// Command demo runs Garret with a real control plane, a few users and a hosted virtual
// cluster, prints what to try, and removes everything when it is interrupted.
package main

import (
	"context"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"text/template"
	"time"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/garret-io/garret/test/internal/kube"
	"github.com/garret-io/garret/test/internal/stage"
)

const clusterName = "dev"

var (
	//go:embed company.yaml
	company string
	//go:embed tour.txt
	tour string
)

func main() {
	log.SetFlags(0)
	binary := flag.String("garret", "bin/garret", "Garret's binary")
	dir := flag.String("dir", ".demo", "a folder to make, and to remove at the end")
	flag.Parse()
	// The signals stay caught, so that a second Ctrl-C does not cut the clean-up short.
	ctx, _ := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	if err := run(ctx, *binary, *dir); err != nil && ctx.Err() == nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, binary, shownDir string) error {
	binary, err1 := filepath.Abs(binary)
	dir, err2 := filepath.Abs(shownDir)
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o700); errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists; if no other demo is running, remove it", shownDir)
	} else if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	log.Print("Starting etcd, kube-apiserver, kube-controller-manager and Garret...")
	cluster, err := kube.Start(ctx, dir, kube.WithControllers())
	if err != nil {
		return err
	}
	defer cluster.Stop()
	// Garret is not killed with the context, or its children would outlast the demo for a moment.
	garret, err := stage.StartHosting(context.WithoutCancel(ctx), binary, dir)
	if err != nil {
		return err
	}
	defer garret.Stop()
	if err := garret.Connect(ctx, clusterName, cluster); err != nil {
		return err
	}
	if err := garret.Apply(ctx, company); err != nil {
		return err
	}
	for _, user := range []string{"admin", "ana", "ben"} {
		if err := signIn(ctx, garret, user, dir, filepath.Dir(binary)); err != nil {
			return err
		}
	}
	log.Print("Making a hosted virtual cluster...")
	if err := garret.HostIn(ctx, clusterName); err != nil {
		return err
	}
	_, err = garret.Command(ctx, "", "vcluster", "create", "lab", "--space", "lab", "--no-use", "--config", filepath.Join(dir, "ana.session"))
	if err != nil {
		return err
	}
	err = template.Must(template.New("").Parse(tour)).Execute(os.Stdout, map[string]string{"URL": garret.Admin.Host, "Dir": shownDir})
	if err == nil {
		<-ctx.Done()
		garret.StopAfter(10 * time.Second) // Ctrl-C has reached it too, and a second signal would cut its shutdown short
	}
	return err
}

// signIn writes a user's session, their kubeconfig, and USER.env, which points a shell at both.
func signIn(ctx context.Context, garret *stage.Garret, user, dir, programs string) error {
	files := filepath.Join(dir, user)
	session, kubeconfig := files+".session", files+".kubeconfig"
	key, err := garret.KeyFor(ctx, user)
	if err != nil {
		return err
	}
	if _, err := garret.Command(ctx, key, "login", garret.Admin.Host, "--ca-file", garret.Admin.CAFile, "--access-key-stdin", "--config", session); err != nil {
		return err
	}
	contexts, err := garret.Command(ctx, "", "kubeconfig", "--config", session)
	if err != nil {
		return err
	}
	config, err := clientcmd.Load([]byte(contexts))
	if err != nil {
		return err
	}
	if user != "admin" {
		config.CurrentContext += "_" + clusterName
	}
	kubectl, err := exec.LookPath("kubectl") // which make may have installed off the developer's PATH
	if err != nil {
		return err
	}
	script := fmt.Sprintf("unset GARRET_KUBECONFIG\nexport GARRET_CONFIG=%s KUBECONFIG=%s KUBECACHEDIR=%s PATH=%s:%s:\"$PATH\"\n",
		quote(session), quote(kubeconfig), quote(files+".cache"), quote(programs), quote(filepath.Dir(kubectl)))
	return errors.Join(clientcmd.WriteToFile(*config, kubeconfig), os.WriteFile(files+".env", []byte(script), 0o600))
}

func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }
