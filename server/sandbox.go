package server

import (
	"github.com/garret-io/garret/server/internal/generators"
	"github.com/garret-io/garret/server/internal/helm"
	"github.com/garret-io/garret/server/internal/render"
	"github.com/garret-io/garret/server/internal/sandbox"
)

// A sandboxed job runs in a copy of whatever program holds the server, and takes it over before its main function.
func init() { sandbox.Serve(append(helm.Jobs(), render.Job(), generators.Job())...) }
