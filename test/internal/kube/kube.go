// Package kube runs a real, throw-away kube-apiserver on loopback.
//
// kube-apiserver comes from PATH, and has RBAC and its watch cache on. Its etcd
// is the one in go.mod, as a process of its own with the default settings:
// packaged ones are often too old for the watch cache.
package kube

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/keyutil"

	"github.com/garret-io/garret/test/internal/kube/daemon"
)

// Cluster is a running control plane.
type Cluster struct {
	// Admin connects as a member of system:masters.
	Admin *rest.Config
	// Etcd and APIServer are the cluster's processes.
	Etcd, APIServer *daemon.Daemon
	// Startup is how long kube-apiserver took to be ready, with etcd already up.
	Startup time.Duration
}

// Start keeps the cluster's files and logs in dir, and returns when it is
// ready. It runs until [Cluster.Stop] or the end of the context.
func Start(ctx context.Context, dir string) (*Cluster, error) {
	addresses, err := daemon.FreeAddresses(3)
	if err != nil {
		return nil, err
	}
	etcdURL, peerURL := "http://"+addresses[0], "http://"+addresses[1]
	etcd, err := startEtcd(ctx, dir, etcdURL, peerURL)
	if err != nil {
		return nil, err
	}
	c := &Cluster{Etcd: etcd}
	if err := c.startAPIServer(ctx, dir, etcdURL, addresses[2]); err != nil {
		etcd.Stop()
		return nil, err
	}
	return c, nil
}

// Stop kills the cluster's processes.
func (c *Cluster) Stop() {
	c.APIServer.Stop()
	c.Etcd.Stop()
}

func startEtcd(ctx context.Context, dir, clientURL, peerURL string) (*daemon.Daemon, error) {
	// This builds the program into Go's cache and prints its path.
	build := exec.CommandContext(ctx, "go", "tool", "-n", "go.etcd.io/etcd/server/v3")
	build.Stderr = os.Stderr
	program, err := build.Output()
	if err != nil {
		return nil, fmt.Errorf("build etcd: %w", err)
	}
	etcd, err := daemon.Start(ctx, dir, strings.TrimSpace(string(program)),
		"--data-dir="+filepath.Join(dir, "etcd"),
		"--listen-client-urls="+clientURL,
		"--advertise-client-urls="+clientURL,
		"--listen-peer-urls="+peerURL,
		"--initial-advertise-peer-urls="+peerURL,
		"--initial-cluster=default="+peerURL)
	if err != nil {
		return nil, err
	}
	if _, err := etcd.Await(ctx, &rest.Config{Host: clientURL}, "/readyz"); err != nil {
		etcd.Stop()
		return nil, err
	}
	return etcd, nil
}

func (c *Cluster) startAPIServer(ctx context.Context, dir, etcdURL, address string) error {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return err
	}
	signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	c.Admin = &rest.Config{
		Host:            "https://" + address,
		BearerToken:     rand.Text(),
		TLSClientConfig: rest.TLSClientConfig{CAFile: filepath.Join(dir, "apiserver.crt")}, // it makes this itself
	}
	keyFile, tokenFile := filepath.Join(dir, "signing.key"), filepath.Join(dir, "tokens.csv")
	if err := os.WriteFile(keyFile, signingKey, 0o600); err != nil {
		return err
	}
	if err := os.WriteFile(tokenFile, []byte(c.Admin.BearerToken+",admin,admin,system:masters\n"), 0o600); err != nil {
		return err
	}
	c.APIServer, err = daemon.Start(ctx, dir, "kube-apiserver",
		"--bind-address="+host,
		"--advertise-address="+host,
		"--secure-port="+port,
		"--endpoint-reconciler-type=none", // it refuses a loopback address
		"--etcd-servers="+etcdURL,
		"--watch-cache=true",
		"--cert-dir="+dir,
		"--token-auth-file="+tokenFile,
		"--authorization-mode=RBAC",
		"--service-account-issuer="+c.Admin.Host,
		"--service-account-key-file="+keyFile,
		"--service-account-signing-key-file="+keyFile,
		"--service-cluster-ip-range=10.0.0.0/24")
	if err != nil {
		return err
	}
	if c.Startup, err = c.APIServer.Await(ctx, c.Admin, "/readyz"); err != nil {
		c.APIServer.Stop()
	}
	return err
}
