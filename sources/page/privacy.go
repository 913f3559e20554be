package page

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"stormtop/internal/redact"
)

// Gateways let operators add labels of any name, so only these are kept there.
var gatewayLabels = []string{
	"le", "model", "requested_model", "model_group", "litellm_model_name", "model_id", "api_provider", "provider", "route", "method",
	"status", "status_code", "exception_status", "exception_class", "error_type", "is_success", "fallback_index", "number_of_retries",
}

var personalWords = []string{
	"user", "username", "email", "team", "org", "customer", "tenant", "business", "fairness", "client", "caller", "agent", "useragent",
	"key", "apikey", "secret", "password", "auth", "authorization", "bearer", "credential", "cookie", "session", "jwt",
	"ip", "remote", "peer", "forwarded", "xff",
}

// wordBreak finds the words in names such as userId and user.email.
var wordBreak = regexp.MustCompile(`([a-z])([A-Z])|[.-]`)

// WithoutPersonalLabels drops the labels that identify people or keys. It runs
// before a Fetch exists, so they can reach no screen or file.
func WithoutPersonalLabels(s Series) Series {
	personal := func(l Label) bool { return IsPersonal(s.Name, l.Name) }
	if slices.ContainsFunc(s.Labels, personal) {
		s.Labels = slices.DeleteFunc(slices.Clone(s.Labels), personal)
	}
	return s.RenameCaller(redact.Name)
}

// IsPersonal reports whether a label of the named series may identify a person or a key.
func IsPersonal(seriesName, labelName string) bool {
	switch {
	case strings.HasPrefix(seriesName, "litellm_"), strings.HasPrefix(seriesName, "bifrost_"):
		return !slices.Contains(gatewayLabels, labelName)
	case strings.HasPrefix(seriesName, ownPrefix) && (labelName == "caller" || labelName == "key"): // a switch's key is a server or a file
		return false
	}
	if strings.ContainsFunc(labelName, func(r rune) bool { return r < '0' || unicode.IsUpper(r) }) {
		labelName = strings.ToLower(wordBreak.ReplaceAllString(labelName, "${1}_$2"))
	}
	for word := range strings.SplitSeq(labelName, "_") {
		if slices.Contains(personalWords, word) {
			return true
		}
	}
	return strings.HasSuffix(labelName, "token") // unlike token_type
}

const (
	ownPrefix = "stormtop_"
	// Rest is the caller that stands for all the light ones.
	Rest = "others"
	// Envoy counts refusals under the caller's name. The label ends at its first dot, and the rest joins the series' name.
	faultPrefix, faultLabel = "envoy_http_fault_", "envoy_fault_downstream_cluster"
)

var faultName = regexp.MustCompile(`^` + faultPrefix + `(.*?)((\d+_+)?[a-z]+_injected(_total)?|active_faults|faults_overflow)$`)

// RenameCaller returns the series with another name for the caller that it is about, if any.
func (s Series) RenameCaller(rename func(string) string) Series {
	at := slices.IndexFunc(s.Labels, func(l Label) bool {
		return l.Name == faultLabel || l.Name == "caller" && l.Value != Rest && strings.HasPrefix(s.Name, ownPrefix)
	})
	if at < 0 {
		return s
	}
	was, bare := s.Labels[at].Value, s.Name
	if m := faultName.FindStringSubmatch(s.Name); m != nil {
		was, bare = strings.TrimRight(was+"."+strings.ReplaceAll(m[1], "_", "."), "."), faultPrefix+m[2]
	}
	if name := rename(was); name != was {
		s.Name, s.Labels = bare, slices.Clone(s.Labels)
		if s.Labels[at].Value = name; slices.Contains(countSeries[:], s.Name) { // a key's hash would tell who it is
			s.Labels = slices.DeleteFunc(s.Labels, func(l Label) bool { return l.Name == "key" })
		}
	}
	return s
}
