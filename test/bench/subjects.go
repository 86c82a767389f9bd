package main

import (
	"context"
	"net/http"
	"path/filepath"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/garret-io/garret/test/internal/kube"
	"github.com/garret-io/garret/test/internal/kube/daemon"
)

// A subject is a server and a way to talk to it. Each gets a new server.
type subject struct {
	name, title string
	start       func(ctx context.Context, o options, dir string) (*server, error)
	dial        func(*rest.Config) (client, error)
}

var (
	kubeREST   = subject{"kube", "kube-apiserver", startKube, dialREST}
	garretREST = subject{"rest", "Garret", startGarret, dialREST}
	garretGRPC = subject{"grpc", "Garret, gRPC", startGarret, dialGRPC}
	subjects   = []subject{kubeREST, garretREST, garretGRPC}
)

// A server is ready to store teams.
type server struct {
	admin   *rest.Config
	daemons []*daemon.Daemon // all that it needs, etcd too
	startup time.Duration
	stop    func()
}

func startGarret(ctx context.Context, o options, dir string) (_ *server, err error) {
	addresses, err := daemon.FreeAddresses(1)
	if err != nil {
		return nil, err
	}
	dataDir := filepath.Join(dir, "garret")
	garret, err := daemon.Start(ctx, dir, o.garret, "serve", "--data-dir", dataDir, "--listen", addresses[0])
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			garret.Stop()
		}
	}()
	admin := &rest.Config{
		Host:            "https://" + addresses[0],
		TLSClientConfig: rest.TLSClientConfig{CAFile: filepath.Join(dataDir, "ca.crt")},
	}
	startup, err := garret.Await(ctx, admin, "/readyz")
	if err != nil {
		return nil, err
	}
	written, err := clientcmd.BuildConfigFromFlags("", filepath.Join(dataDir, "admin.kubeconfig"))
	if err != nil {
		return nil, err
	}
	admin.BearerToken = written.BearerToken
	return &server{admin, []*daemon.Daemon{garret}, startup, garret.Stop}, nil
}

func startKube(ctx context.Context, o options, dir string) (*server, error) {
	crd, err := teamCRDFromGarret(ctx, o, dir)
	if err != nil {
		return nil, err
	}
	cluster, err := kube.Start(ctx, dir, kube.AsRival())
	if err != nil {
		return nil, err
	}
	if _, err = daemon.Call(ctx, cluster.Admin, http.MethodPost, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", crd); err == nil {
		_, err = cluster.APIServer.Await(ctx, cluster.Admin, teamsPath)
	}
	if err != nil {
		cluster.Stop()
		return nil, err
	}
	// For a CRD's first five seconds, kube-apiserver delays each create by two.
	time.Sleep(6 * time.Second)
	return &server{cluster.Admin, []*daemon.Daemon{cluster.APIServer, cluster.Etcd}, cluster.Startup, cluster.Stop}, nil
}

func teamCRDFromGarret(ctx context.Context, o options, dir string) ([]byte, error) {
	garret, err := startGarret(ctx, o, dir)
	if err != nil {
		return nil, err
	}
	defer garret.stop()
	document, err := daemon.Call(ctx, garret.admin, http.MethodGet, "/openapi/v3/apis/"+apiVersion, nil)
	if err != nil {
		return nil, err
	}
	return teamCRD(document)
}
