package redact

import "testing"

func TestAnEnginesErrorIsCleaned(t *testing.T) {
	for text, want := range map[string]string{
		"ValueError: the model's max seq len (8192) is larger than the cache's size": "ValueError: the model's max seq len (8192) is larger than the cache's size",
		"KeyError: 'model.layers.0.mlp.weight'":                                      "KeyError: 'model.layers.0.mlp.weight'",
		"RuntimeError: cannot encode 'my private words' at 3":                        "RuntimeError: cannot encode … at 3",
		`ValueError: bad input {"messages": [{"content": "hello"}]}`:                 "ValueError: bad input …",
		"OSError: 401 for hf_abcDEF123, from 10.1.2.3":                               "OSError: 401 for …, from …",
		"ValueError: api_key=hunter2 is wrong":                                       "ValueError: api_key=…",
		"Error: \x1b]0;title\a and\nmore":                                            "Error: ]0;title and more",
	} {
		if got := Error(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
