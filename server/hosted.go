package server

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/garret-io/garret/server/internal/hosted"
)

// DefaultHostedMax is how many hosted virtual clusters may run, unless HostedMax says otherwise.
const DefaultHostedMax = hosted.DefaultMax

// newHost returns nil for a server that hosts no virtual clusters.
func newHost(config Config) (*hosted.Host, error) {
	switch {
	case config.HostedBinDir == "":
		return nil, nil
	case len(config.EtcdEndpoints) > 0:
		return nil, errors.New("--hosted-bin-dir cannot be used with --etcd-endpoints: " +
			"a hosted virtual cluster lives in one server's data folder, where other replicas could not reach it")
	case config.HostedMax < 0:
		return nil, errors.New("--hosted-max cannot be negative")
	}
	host, err := hosted.New(hosted.Config{
		BinDir: config.HostedBinDir, DataDir: filepath.Join(config.DataDir, "hosted"), Max: config.HostedMax, Logger: config.Logger,
	})
	if err != nil {
		return nil, fmt.Errorf("--hosted-bin-dir: %w", err)
	}
	return host, nil
}
