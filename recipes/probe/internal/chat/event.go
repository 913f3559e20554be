package chat

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"iter"
)

// An event is one chunk of a stream, a whole answer, or an error.
type event struct {
	ID      string
	Choices []struct {
		Delta        message
		Message      message
		FinishReason string `json:"finish_reason"`
	}
	Usage struct {
		CompletionTokens int `json:"completion_tokens"`
	}
	Error   any    // an object with a message, or a string
	Message string // where SGLang puts it
}

type message struct {
	Content          string
	Reasoning        string
	ReasoningContent string `json:"reasoning_content"`
}

func (e event) text() (visible, reasoning string) {
	for _, choice := range e.Choices {
		for _, m := range []message{choice.Delta, choice.Message} {
			visible += m.Content
			reasoning += cmp.Or(m.Reasoning, m.ReasoningContent)
		}
	}
	return visible, reasoning
}

func (e event) finishReason() string {
	if len(e.Choices) == 0 {
		return ""
	}
	return e.Choices[0].FinishReason
}

// complaint returns the server's error message, if the event is one.
func (e event) complaint() string {
	switch problem := e.Error.(type) {
	case string:
		return problem
	case map[string]any:
		text, _ := problem["message"].(string)
		return cmp.Or(text, "an error with no message")
	}
	if reason := e.finishReason(); reason == "error" || reason == "abort" {
		return "the answer ended with reason " + reason
	}
	return e.Message
}

var errNotChat = errors.New("the answer is not an OpenAI-compatible chat completion")

// events yields each server-sent event of a stream, or the one of a whole answer.
func events(body io.Reader, streaming bool) iter.Seq2[event, error] {
	body = io.LimitReader(body, maxBodyBytes)
	if !streaming {
		return func(yield func(event, error) bool) {
			if data, err := io.ReadAll(body); err != nil {
				yield(event{}, err)
			} else {
				yield(decode(data))
			}
		}
	}
	return func(yield func(event, error) bool) {
		lines := bufio.NewScanner(body)
		lines.Buffer(nil, maxBodyBytes)
		for lines.Scan() {
			data, ok := bytes.CutPrefix(lines.Bytes(), []byte("data:"))
			if data = bytes.TrimSpace(data); !ok || len(data) == 0 || string(data) == "[DONE]" {
				continue
			}
			if !yield(decode(data)) {
				return
			}
		}
		if err := lines.Err(); err != nil {
			yield(event{}, err)
		}
	}
}

func decode(data []byte) (e event, err error) {
	if json.Unmarshal(data, &e) != nil {
		return e, errNotChat
	}
	if complaint := e.complaint(); complaint != "" {
		return e, errors.New(complaint)
	}
	return e, nil
}
