package server

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"net/http"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	v1 "github.com/garret-io/garret/gen/garret/management/v1"
	"github.com/garret-io/garret/server/internal/apps"
	"github.com/garret-io/garret/server/internal/fleet"
	"github.com/garret-io/garret/server/internal/gateway"
	"github.com/garret-io/garret/server/internal/guard"
	"github.com/garret-io/garret/server/internal/identity"
	"github.com/garret-io/garret/server/internal/resource"
	"github.com/garret-io/garret/server/internal/rpc"
	"github.com/garret-io/garret/server/internal/schema"
	"github.com/garret-io/garret/server/internal/secrets"
	"github.com/garret-io/garret/server/internal/spaces"
	"github.com/garret-io/garret/server/internal/transport"
	"github.com/garret-io/garret/server/internal/vcluster"
	"github.com/garret-io/garret/storage"
)

// api is the features, and the guards and doors in front of them.
type api struct {
	config    Config
	engine    *resource.Engine
	adminHash []byte
}

// newAPI declares every kind on a store that has not started.
func newAPI(store *storage.Store, config Config) *api {
	engine := resource.New(store, config.Clock)
	identity.Declare(engine)
	fleet.Declare(engine)
	spaces.Declare(engine)
	apps.Declare(engine)
	vcluster.Declare(engine)
	secrets.Declare(engine)
	return &api{config: config, engine: engine}
}

func (a *api) bootstrap(ctx context.Context, kubeconfig adminKubeconfig) (err error) {
	a.adminHash, err = a.engine.Store.Singleton(ctx, "admin-token", func() ([]byte, error) {
		admin := &v1.User{
			Metadata: &commonv1.ObjectMeta{Name: "admin"},
			Spec:     &v1.UserSpec{Username: "admin", Subject: "admin", Groups: []string{"loft:admins"}},
		}
		if _, err := a.engine.Kinds()[0].Create(resource.AsServer(ctx), admin); err != nil && !apierrors.IsAlreadyExists(err) {
			return nil, err
		}
		token := rand.Text()
		hash := sha256.Sum256([]byte(token))
		return hash[:], kubeconfig.write(token)
	})
	return errors.Join(err, kubeconfig.refresh())
}

func (a *api) authenticate(call *rpc.Call) error {
	hash := sha256.Sum256([]byte(strings.TrimPrefix(call.Request.Header.Get("Authorization"), "Bearer ")))
	if subtle.ConstantTimeCompare(hash[:], a.adminHash) != 1 {
		return apierrors.NewUnauthorized("the request has no valid bearer token")
	}
	return nil
}

func (a *api) run(ctx context.Context) { a.engine.Run(ctx, a.config.Logger) }

// doors returns the handlers for gRPC and for REST. Their streams end with serving.
func (a *api) doors(serving context.Context) (grpcDoor, restDoor http.Handler, err error) {
	metrics := prometheus.NewRegistry()
	metrics.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	services := a.engine.Services()
	var methods []*schema.Method
	for _, service := range services {
		methods = append(methods, service.Methods...)
	}
	guards := guard.New(guard.Config{
		Store: a.engine.Store, Methods: methods, Authenticate: a.authenticate,
		Clock: a.config.Clock, Logger: a.config.Logger, Metrics: metrics, Serving: serving,
	})
	ready := func(ctx context.Context) error { return errors.Join(serving.Err(), a.engine.Store.Sync(ctx)) }
	if grpcDoor, err = transport.GRPC(services, guards, ready); err != nil {
		return nil, nil, err
	}
	restDoor, err = gateway.New(gateway.Config{
		Services: services, Guard: guards, Clock: a.config.Clock, Ready: ready,
		Metrics: promhttp.HandlerFor(metrics, promhttp.HandlerOpts{}),
	})
	return grpcDoor, restDoor, err
}
