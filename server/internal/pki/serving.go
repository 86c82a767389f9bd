package pki

import (
	"crypto/tls"
	"log/slog"
	"sync"
	"time"
)

// Serving returns a TLS configuration that presents what load returns. It loads
// again at most once a minute, so that certificates are renewed without a restart.
func Serving(load func() (tls.Certificate, error), logger *slog.Logger) (*tls.Config, error) {
	first, err := load()
	if err != nil {
		return nil, err
	}
	var mu sync.Mutex
	current, loaded := &first, time.Now()
	return &tls.Config{
		MinVersion: tls.VersionTLS12,
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
			mu.Lock()
			defer mu.Unlock()
			if time.Since(loaded) > time.Minute {
				loaded = time.Now()
				if renewed, err := load(); err == nil {
					current = &renewed
				} else {
					logger.Warn("could not renew the serving certificate; keeping the old one", "error", err)
				}
			}
			return current, nil
		},
	}, nil
}
