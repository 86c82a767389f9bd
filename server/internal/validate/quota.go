package validate

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
)

// plainQuotaKey matches the keys without a slash that a ResourceQuota takes, and Garret's own two.
var plainQuotaKey = regexp.MustCompile(`^((requests\.|limits\.)?(cpu|memory|ephemeral-storage)|requests\.storage|(requests\.)?hugepages-.+|` +
	`pods|services(\.nodeports|\.loadbalancers)?|replicationcontrollers|resourcequotas|secrets|configmaps|persistentvolumeclaims|spaces|virtualclusters)$`)

// QuotaMark is a key that Garret writes into ResourceQuotas for its own ends.
const QuotaMark = "count/marks.garret.io"

// maxCeiling leaves room to add up two thousand of them in 64 bits.
var maxCeiling = resource.MustParse("4Pi")

func checkQuota(quota *commonv1.AccessQuota) (faults field.ErrorList) {
	const maxKeys = 50
	hard, path := quota.GetHard(), field.NewPath("hard")
	if len(hard) > maxKeys {
		return field.ErrorList{field.TooMany(path, len(hard), maxKeys)}
	}
	for _, key := range slices.Sorted(maps.Keys(hard)) {
		if key == QuotaMark || !strings.Contains(key, "/") && !plainQuotaKey.MatchString(key) {
			faults = append(faults, field.Invalid(path.Key(key), key, "must be a key of a ResourceQuota, such as limits.cpu or count/jobs.batch, or spaces or virtualclusters"))
		}
		if len(checkFormat(commonv1.Format_FORMAT_QUANTITY, hard[key])) > 0 { // the field's own rule reports it
			continue
		}
		switch ceiling, err := resource.ParseQuantity(hard[key]); {
		case err != nil:
			faults = append(faults, field.Required(path.Key(key), "a quantity"))
		case ceiling.Cmp(maxCeiling) > 0:
			faults = append(faults, field.Invalid(path.Key(key), hard[key], "must be at most "+maxCeiling.String()))
		case !IsCPU(key) && !IsBytes(key) && ceiling.CmpInt64(ceiling.Value()) != 0:
			faults = append(faults, field.Invalid(path.Key(key), hard[key], "must be a whole number"))
		}
	}
	return faults
}

// IsCPU reports whether a quota's key measures cores.
func IsCPU(key string) bool { return key == "cpu" || key == "requests.cpu" || key == "limits.cpu" }

// IsBytes reports whether a quota's key measures bytes.
func IsBytes(key string) bool {
	return !strings.HasPrefix(key, "count/") && (strings.HasSuffix(key, "memory") || strings.HasSuffix(key, "storage") || strings.Contains(key, "hugepages-"))
}

// IsQuantity reports whether a text is a quantity that is not negative, and quick to parse.
func IsQuantity(text string) bool {
	return text != "" && len(checkFormat(commonv1.Format_FORMAT_QUANTITY, text)) == 0
}
