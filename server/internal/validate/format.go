package validate

import (
	"errors"
	"net/mail"
	"net/url"
	"regexp"
	"regexp/syntax"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
)

// The most bytes that a value of each format may have.
const (
	maxEmail       = 254
	maxPathSegment = 253
	maxQuantity    = 64
	maxRegexp      = 4 << 10
	maxReleaseName = 53
)

// format is the syntax of a string.
type format struct {
	faults    func(text string) []string
	maxLength int  // zero if only faults limits it
	sensitive bool // the text may hold a credential, so faults quotes none of it
}

var formats = map[commonv1.Format]format{
	commonv1.Format_FORMAT_NAME:           {faults: content.IsDNS1123Subdomain},
	commonv1.Format_FORMAT_NAME_OR_ALL:    {faults: nameOrAllFaults},
	commonv1.Format_FORMAT_DNS_LABEL:      {faults: content.IsDNS1123Label},
	commonv1.Format_FORMAT_QUALIFIED_NAME: {faults: content.IsLabelKey},
	commonv1.Format_FORMAT_DATA_KEY:       {faults: validation.IsConfigMapKey},
	commonv1.Format_FORMAT_PATH_SEGMENT:   {faults: content.IsPathSegmentName, maxLength: maxPathSegment},
	commonv1.Format_FORMAT_RELEASE_NAME:   {faults: content.IsDNS1123Subdomain, maxLength: maxReleaseName},
	commonv1.Format_FORMAT_QUANTITY:       {faults: quantityFaults, maxLength: maxQuantity},
	commonv1.Format_FORMAT_DURATION:       {faults: durationFaults},
	commonv1.Format_FORMAT_REGEXP:         {faults: regexpFaults, maxLength: maxRegexp},
	commonv1.Format_FORMAT_EMAIL:          {faults: emailFaults, maxLength: maxEmail},
	commonv1.Format_FORMAT_URL:            {faults: urlFaults, sensitive: true},
	commonv1.Format_FORMAT_JSON_OBJECT:    {faults: jsonObjectFaults, sensitive: true},
	commonv1.Format_FORMAT_YAML:           {faults: mappingFaults, sensitive: true},
	commonv1.Format_FORMAT_MANIFESTS:      {faults: manifestFaults, sensitive: true},
}

func checkFormat(name commonv1.Format, text string) field.ErrorList {
	format, ok := formats[name]
	if !ok {
		return nil
	}
	if format.maxLength > 0 && len(text) > format.maxLength {
		return field.ErrorList{field.TooLong(here, omitted, format.maxLength)}
	}
	switch faults := format.faults(text); {
	case len(faults) == 0:
		return nil
	case format.sensitive:
		return invalid(omitted, strings.Join(faults, "; "))
	default:
		return invalid(text, strings.Join(faults, "; "))
	}
}

func nameOrAllFaults(text string) []string {
	if text == "*" {
		return nil
	}
	return content.IsDNS1123Subdomain(text)
}

// hugeExponent matches quantities such as 1e-999999999, which take hours to round.
var hugeExponent = regexp.MustCompile(`[eE][-+]?0*[1-9][0-9]{2}`)

func quantityFaults(text string) []string {
	if hugeExponent.MatchString(text) {
		return []string{"must have an exponent between -99 and 99"}
	}
	if quantity, err := resource.ParseQuantity(text); err != nil || quantity.Sign() < 0 {
		return []string{"must be a quantity that is not negative, such as 4, 500m or 8Gi"}
	}
	return nil
}

func durationFaults(text string) []string {
	if duration, err := time.ParseDuration(text); err != nil || duration < 0 {
		return []string{"must be a duration that is not negative, such as 90s or 1h30m"}
	}
	return nil
}

// regexpFaults only parses: compiling finds no more, and spells out every repetition.
func regexpFaults(text string) []string {
	_, err := syntax.Parse(text, syntax.Perl)
	if fault, ok := errors.AsType[*syntax.Error](err); ok {
		return []string{"must be a regular expression in RE2 syntax: " + fault.Code.String()}
	}
	return nil
}

func emailFaults(text string) []string {
	if parsed, err := mail.ParseAddress(text); err != nil || parsed.Address != text {
		return []string{"must be an e-mail address, such as ada@example.com"}
	}
	return nil
}

func urlFaults(text string) []string {
	if parsed, err := url.Parse(text); err != nil || parsed.Scheme == "" || parsed.Hostname() == "" {
		return []string{"must be an absolute URL, such as https://example.com/charts"}
	}
	return nil
}
