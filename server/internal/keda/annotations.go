package keda

import (
	"cmp"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	"github.com/garret-io/garret/server/internal/validate"
)

const (
	annotationNamespace = "garret.io/source-namespace"
	annotationDeliverTo = "garret.io/deliver-to"
	annotationRefresh   = "garret.io/refresh-interval"

	defaultNamespace           = "keda"
	defaultRefresh, minRefresh = time.Minute, time.Second
	maxDestinations            = 100

	// secretPrefix and an authentication's name make the name of its delivered Secret.
	secretPrefix = "garret-cta-" //nolint:gosec // no credential
)

func namespaceOf(meta *commonv1.ObjectMeta) string {
	return cmp.Or(meta.GetAnnotations()[annotationNamespace], defaultNamespace)
}

func destinationsOf(meta *commonv1.ObjectMeta) []string {
	return strings.Fields(strings.ReplaceAll(meta.GetAnnotations()[annotationDeliverTo], ",", " "))
}

// refreshOf returns 0 for an annotation that is no duration.
func refreshOf(meta *commonv1.ObjectMeta) time.Duration {
	text, given := meta.GetAnnotations()[annotationRefresh]
	if !given {
		return defaultRefresh
	}
	interval, _ := time.ParseDuration(text)
	return interval
}

func validateAnnotations(meta *commonv1.ObjectMeta) field.ErrorList {
	path := field.NewPath("metadata", "annotations")
	faults := validate.Text(path.Key(annotationNamespace), commonv1.Format_FORMAT_DNS_LABEL, namespaceOf(meta))
	if refreshOf(meta) < minRefresh {
		faults = append(faults, field.Invalid(path.Key(annotationRefresh), meta.GetAnnotations()[annotationRefresh], "must be a duration of at least 1s"))
	}
	destinations := destinationsOf(meta)
	if len(destinations) > maxDestinations {
		return append(faults, field.TooMany(path.Key(annotationDeliverTo), len(destinations), maxDestinations))
	}
	for _, name := range destinations {
		faults = append(faults, validate.Text(path.Key(annotationDeliverTo), commonv1.Format_FORMAT_NAME, name)...)
	}
	if limit := validation.DNS1123SubdomainMaxLength - len(secretPrefix); len(destinations) > 0 && len(meta.GetName()) > limit {
		faults = append(faults, field.TooLong(field.NewPath("metadata", "name"), "", limit))
	}
	return faults
}
