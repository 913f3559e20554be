package redact

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"strings"
)

// Callers choose the text that names them, and put keys, passwords and addresses in it.
// No list could know every secret, so only what has the form of a name is kept: a few
// words, and then products with versions, as in "OpenAI/Python 2.54.0 httpx/0.28".
var (
	// A piece is a word, in camel case or not, a number or a date, or one as in gpt4all and 1rc2.
	// Random text changes between cases and digits more often than that.
	piece = regexp.MustCompile(`^(\p{Lu}?[\p{Ll}\p{Lo}]*(` + hump + `{0,3}(\p{Lu}{2,5}` + hump + `?)?|\p{Lu}+)(\d{1,4}([a-z]{1,3}\d?|B)?)?|20\d{6})$`)
	// These announce a credential, however plain the rest is.
	announcement = regexp.MustCompile(`(?i)^(sk|sid|(api)?key|token|secret|pass(w(or)?d)?|pwd|bearer|basic|cookie)\d*$`)
	caseChange   = regexp.MustCompile(`[\p{Ll}\d]\p{Lu}|\p{Lu}{2}\p{Ll}`)
	version      = regexp.MustCompile(`^v?\d+(\.\d|$)`)
	// Only a field of this kind holds names. Any other may hold a secret that looks like one.
	namingField = regexp.MustCompile(`(?i)(^|[-_])(team|group|department|org|organi[sz]ation|tenant|project|namespace|app|application|service|workload|job|caller|client|source|(user)?agent|title)([-_](name|id|alias))?$`)
	pseudonym   = regexp.MustCompile(`^address-[0-9a-f]{6}$|^(.*) \[[0-9a-f]{6}\]$`)
)

const (
	hump         = `(\p{Lu}\p{Ll}{2,})`
	longestPiece = 20 // keys are longer
	mostHumps    = 3  // as in AsyncAzureOpenAI
	mostWords    = 3  // before a version; more are a sentence
	mostNumbers  = 3  // in a row; four are an address
)

// Caller is what may be shown and saved of the text in a request's field, or in its
// user agent if field is empty. What is not a name becomes a tag, as in "sync/1.0 [3fa2c1]".
func Caller(field, text string) string {
	if field != "" && !namingField.MatchString(field) {
		return tagged(field, text)
	}
	return Name(text)
}

// Name is [Caller] for a text that should be a name, or that Caller has made.
func Name(text string) string {
	switch m := pseudonym.FindStringSubmatch(text); {
	case m != nil && leadingName(m[1]) == m[1], leadingName(text) == text:
		return text
	}
	return tagged(text, text)
}

// Address is the pseudonym of a caller's address.
func Address(address string) string { return "address-" + tag(address) }

// IsPseudonym reports whether a name is not all the caller's own.
func IsPseudonym(name string) bool { return pseudonym.MatchString(name) }

func tagged(label, text string) string {
	if label = leadingName(label); label == "" {
		label = "hidden"
	}
	return label + " [" + tag(text) + "]"
}

// key is never saved, since addresses and weak passwords could be tried against a tag.
var key = []byte(rand.Text())

func tag(text string) string {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(text))
	return hex.EncodeToString(mac.Sum(nil)[:3])
}

// leadingName is the text if it is a name, and otherwise its first word and the products after that.
func leadingName(text string) string {
	words := strings.Split(text, " ")
	sure, versioned := "", false
	for i, word := range words {
		product, hasVersion := leadingProduct(word)
		switch fits := product != "" && (hasVersion || !versioned && i < mostWords); {
		case i == 0 && product != word:
			return product
		case !fits || product != word:
			return sure
		case i == 0 || hasVersion:
			sure = strings.Join(words[:i+1], " ")
		}
		versioned = versioned || hasVersion
	}
	return text
}

// leadingProduct is the parts of a word, between slashes, that are plain. A version is the last.
func leadingProduct(word string) (product string, hasVersion bool) {
	parts := strings.Split(word, "/")
	for i, part := range parts {
		if hasVersion || !isPlain(part) {
			return strings.Join(parts[:i], "/"), hasVersion
		}
		hasVersion = version.MatchString(part)
	}
	return word, hasVersion
}

func isPlain(part string) bool {
	pieces, numbers := strings.FieldsFunc(part, func(r rune) bool { return strings.ContainsRune("-_.+", r) }), 0
	for _, p := range pieces {
		if numbers++; !strings.ContainsAny(p, "0123456789") || numbers > 1 && p[0] > '9' {
			numbers = 0
		}
		if len([]rune(p)) > longestPiece || numbers > mostNumbers || !piece.MatchString(p) || announcement.MatchString(p) {
			return false
		}
	}
	return len(pieces) > 0 && len(caseChange.FindAllString(part, -1)) <= mostHumps
}
