package redact

import (
	"encoding/base64"
	"encoding/hex"
	"math/rand/v2"
	"regexp"
	"testing"
)

var anyTag = regexp.MustCompile(`[0-9a-f]{6}\]$`)

func TestANameIsKeptWhole(t *testing.T) {
	for _, name := range []string{
		"evals", "chat-ui/3.2", "OpenAI/Python 2.54.0", "AsyncAzureOpenAI/Python 1.99.1", "Python/3.11 aiohttp/3.9.1", "Go-http-client/2.0", "k6/0.49.0", "n8n", "PyTorch", "vLLM-bench", "LiteLLM/1.2", "Llama-3.1-70B", "NIGHTLY_EVALS",
		"ai-sdk/openai/2.0.1 runtime/node.js/22", "litellm/1.105.1rc2", "llama3-70b-eval/v2", "Data Science", "nightly_evals-20261225", "équipe-données", "others",
	} {
		if got := Caller("", name); got != name || IsPseudonym(got) {
			t.Errorf("%q became %q", name, got)
		}
	}
}

func TestAllElseBecomesATag(t *testing.T) {
	for text, want := range map[string]string{
		"batch/2.1 (api_key=sk-proj-Zq81vTnE4wXc7LpA)":    "batch/2.1 [",
		"sync/1.0 (+https://ci:swordfish@ci.example/job)": "sync/1.0 [",
		"sync/1.0 swordfish":                              "sync/1.0 [",
		"sync/1.0/swordfish":                              "sync/1.0 [",
		"sync/1.0 203.0.113.77":                           "sync/1.0 [",
		"sync/Zq81vTnE4wXc7LpA":                           "sync [",
		"sync password swordfish":                         "sync [",
		"Summarise the merger with Acme":                  "Summarise [",
		"Bearer swordfish":                                "hidden [",
		"sk-1234":                                         "hidden [",
		"token-abc123":                                    "hidden [",
		"hunter2hunter2":                                  "hidden [",
		"session=abc":                                     "hidden [",
		"ann@example.com":                                 "hidden [",
		"ann:swordfish":                                   "hidden [",
		"2001:db8::7":                                     "hidden [",
		"ip-10-0-3-7.ec2.internal":                        "hidden [",
		"node10.0.3.7":                                    "hidden [",
		"sk-1234 [abcdef]":                                "hidden [",
		"\x1b[2J\xff":                                     "hidden [",
	} {
		got := Caller("", text)
		if anyTag.ReplaceAllString(got, "") != want || !IsPseudonym(got) || Name(got) != got || got == Caller("", text+"1") {
			t.Errorf("%q became %q, and then %q", text, got, Name(got))
		}
	}
}

func TestOnlyAFieldThatNamesIsBelieved(t *testing.T) {
	for field, kept := range map[string]bool{
		"x-team": true, "X_Client_ID": true, "user_agent": true, "app": true,
		"authorization": false, "x-api-key": false, "x-client-secret": false, "x-auth": false, "remote_user": false, "capture1": false, "x-sig": false,
	} {
		if got := Caller(field, "swordfish"); (got == "swordfish") != kept || Name(got) != got {
			t.Errorf("%s gives %q", field, got)
		}
	}
}

func TestHardlyAnyRandomKeyPassesForAName(t *testing.T) {
	random, key := rand.NewChaCha8([32]byte{}), make([]byte, 16)
	var kept []string
	for range 5000 {
		_, _ = random.Read(key)
		for _, text := range []string{hex.EncodeToString(key), base64.RawURLEncoding.EncodeToString(key), base64.StdEncoding.EncodeToString(key)} {
			if Name(text) == text {
				kept = append(kept, text)
			}
		}
	}
	if len(kept) > 5 {
		t.Errorf("of 15,000 keys of 128 bits, these are kept: %q", kept)
	}
}
