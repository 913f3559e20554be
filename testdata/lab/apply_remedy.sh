#!/usr/bin/env bash
# apply_remedy.sh FIRST_PORT: watches a lab incident behind Envoy. Once stormtop names a metastable
# loop, it applies the concurrency cap that stormtop advises, word for word. Needs stormtop, curl and jq.
set -eu
engine=127.0.0.1:$1 admin=127.0.0.1:$(($1 + 6)) recording=$(mktemp -u).storm
until curl -sf -o /dev/null "$admin/ready" && curl -sf -o /dev/null "$engine/metrics"; do sleep 1; done

stormtop record --no-gpu -o "$recording" "$engine" "$admin" 2>/dev/null &
trap 'kill $!; rm -f "$recording"' EXIT
while sleep 2; do
  curl -sf -o /dev/null "$admin/ready" || { echo "the incident ended with no loop named" >&2; exit 1; }
  now=$(stormtop report "$recording" --format jsonl 2>/dev/null | tail -n 1)
  [ "$(jq -r .verdict <<<"$now")" != metastable-loop ] || break
done
advice=$(jq -r '.findings[0].remedies[]' <<<"$now" | grep -o '/runtime_modify?circuit_breakers[^ ]*')
curl -sf -o /dev/null -X POST "$admin$advice"
echo "applied $advice, as advised at $(jq .elapsed_s <<<"$now") s"
