package fleet

import (
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/garret-io/garret/server/internal/apierror"
)

const annotationIdleTimeout = "loft.sh/streaming-connection-idle-timeout"

// IdleTimeout returns for how long a stream into a cluster's pods may carry no data, or 0 if for ever.
func (f *Feature) IdleTimeout(name string) time.Duration {
	object := f.clusters.Lookup("", name)
	if object == nil {
		return 0
	}
	timeout, _ := idleTimeoutIn(object.Meta().GetAnnotations())
	return timeout
}

func idleTimeoutIn(annotations map[string]string) (time.Duration, field.ErrorList) {
	text := annotations[annotationIdleTimeout]
	seconds, err := strconv.ParseInt(text, 10, 32)
	if text != "" && (err != nil || seconds < 0) {
		path := field.NewPath("metadata", "annotations").Key(annotationIdleTimeout)
		return 0, field.ErrorList{field.Invalid(path, apierror.Clip(text, 100), "must be a whole number of seconds, such as 3600")}
	}
	return time.Duration(seconds) * time.Second, nil
}
