# The builtins that are simplest in jq itself. Each may use only those above it.

def not: if . then false else true end;
def select(test): if test then . else empty end;
def map(f): [.[] | f];
def map_values(f): .[] |= f;
def error(message): message | error;
def env: $ENV;

def halt: _halt(0);
def halt_error($status):
  _print(if . == null then "" elif type == "string" then . else tojson + "\n" end) | _halt($status);
def halt_error: halt_error(5);
def stderr: _print(.);
def debug: _print(["DEBUG:", .] | tojson + "\n");
def debug(message): (message | debug | empty), .;

# Types

def nulls: select(. == null);
def values: select(. != null);
def booleans: select(type == "boolean");
def numbers: select(type == "number");
def strings: select(type == "string");
def arrays: select(type == "array");
def objects: select(type == "object");
def iterables: arrays, objects;
def scalars: select(type != "array" and type != "object");
def finites: select(isfinite);
def normals: select(isnormal);
def abs: if . < 0 then -. end;
def gamma: lgamma;
def pow10: exp10;
def tonumber: numbers // (strings | fromjson | numbers) // error("\(type) (\(tojson)) cannot be parsed as a number");

# Streams

def range($from; $upto; $by): _range([$from, $upto, $by]);
def range($from; $upto): _range([$from, $upto, 1]);
def range($upto): _range([0, $upto, 1]);
def first(stream): limit(1; stream);
def last(stream): reduce stream as $item (null; $item);
def skip($count; stream):
  if $count < 0 then error("skip doesn't support negative count") end
  | foreach stream as $item (0; . + 1; select(. > $count) | $item);
def nth($n; stream): if $n < 0 then error("nth doesn't support negative indices") end | first(skip($n; stream));
def isempty(stream): [first(stream)] == [];
def any(stream; test): isempty(stream | select(test)) | not;
def all(stream; test): any(stream; test | not) | not;
def any(test): any(.[]; test);
def all(test): all(.[]; test);
def any: any(.);
def all: all(.);
def add(stream): [stream] | add;
def IN(source; stream): any(source == stream; .);
def IN(stream): IN(.; stream);
def recurse: ..;
def recurse(step; test): recurse(step | select(test));
def while(test; step): select(test) | recurse(step; test);
# Each state is [value, done], so that the test runs once for it.
def until(test; step):
  def state: . as $value | test | [$value, .];
  state | recurse(select(.[1] | not) | .[0] | step | state) | select(.[1]) | .[0];

# Arrays

def first: .[0];
def last: .[-1];
def nth($n): .[$n];
def reverse: [.[range(length - 1; -1; -1)]];
def group_by(f): _order(map([f]));
def sort_by(f): [group_by(f)[][]];
def unique_by(f): [group_by(f)[][0]];
def min_by(f): group_by(f)[0][0];
def max_by(f): group_by(f)[-1][-1];
def sort: [_order(.)[][]];
def unique: [_order(.)[][0]];
def min: _order(.)[0][0];
def max: _order(.)[-1][-1];
def flatten($depth):
  def flat($left): .[] | if type == "array" and $left != 0 then flat($left - 1) end;
  if $depth < 0 then error("flatten depth must not be negative") end | [flat($depth)];
def flatten: flatten(infinite);
def transpose: [range(map(length) | max // 0) as $column | map(.[$column])];
def combinations: reduce .[] as $choices ([[]]; map(. + ($choices[] | [.]))) | .[];
def combinations($n): [range($n) as $_ | .] | combinations;
def bsearch($target):
  . as $sorted
  | {low: 0, high: length}
  | until(.low >= .high; ((.low + .high) / 2 | floor) as $middle
    | if $sorted[$middle] < $target then .low = $middle + 1 else .high = $middle end)
  | if .low < ($sorted | length) and $sorted[.low] == $target then .low else -1 - .low end;
def inside(whole): . as $part | whole | contains($part);
def indices($part):
  if type == "array" then .[($part | arrays) // [$part]]
  elif type == "string" and ($part | type) == "string" then explode | .[$part | explode]
  else .[$part] end;
def index($part): indices($part)[0];
def rindex($part): indices($part)[-1];

# Objects and paths

def keys: keys_unsorted | sort;
def in(container): . as $key | container | has($key);
def to_entries: [keys_unsorted[] as $key | {$key, value: .[$key]}];
def from_entries: map({(.key // .Key // .name // .Name): .[if has("value") then "value" else "Value" end]}) | add // {};
def with_entries(f): to_entries | map(f) | from_entries;
def del(target): delpaths([path(target)]);
def paths: path(.[]? | ..);
def paths(test): path(.[]? | .. | select(test));
def leaf_paths: paths(scalars);
def pick(target): . as $whole | reduce path(target) as $path (null; setpath($path; $whole | getpath($path)));
def walk(f):
  def visit: if type == "object" then .[] |= visit elif type == "array" then [.[] | visit] end | f;
  visit;
def INDEX(stream; key): [stream | {(key | tostring): .}] | add // {};
def INDEX(key): INDEX(.[]; key);
def JOIN($table; stream; key): stream | [., $table[key]];
def JOIN($table; stream; key; combine): JOIN($table; stream; key) | combine;
def JOIN($table; key): [JOIN($table; .[]; key)];
def tostream:
  def events($path):
    [iterables | keys_unsorted[]] as $keys
    | if $keys == [] then [$path, .]
      else ($keys[] as $key | .[$key] | events($path + [$key])), [$path + $keys[-1:]] end;
  events([]);
def fromstream(events):
  foreach events as $event ({};
    (if .done then null else .value end) as $value
    | if $event | length > 1 then {value: ($value | setpath($event[0]; $event[1])), done: ($event[0] == [])}
      else {$value, done: ($event[0] | length == 1)} end;
    select(.done) | .value);
def truncate_stream(events): . as $depth | null | events | select(.[0] | length > $depth) | [.[0][$depth:]] + .[1:];

# Strings and dates

def split($separator):
  if [., $separator | type] == ["string", "string"] then . / $separator
  else error("split input and separator must be strings") end;
def ltrimstr($prefix): if startswith($prefix)? // false then .[$prefix | length:] end;
def rtrimstr($suffix): if endswith($suffix)? // false then .[:length - ($suffix | length)] end;
def trimstr($affix): ltrimstr($affix) | rtrimstr($affix);
def mktime: _mktime | floor;
def todateiso8601: strftime("%Y-%m-%dT%H:%M:%SZ");
def fromdateiso8601: strptime("%Y-%m-%dT%H:%M:%S%z") | mktime;
def todate: todateiso8601;
def fromdate: fromdateiso8601;

# Regular expressions. With one argument, it may be [pattern, flags].

def match($pattern; $flags): _match($pattern; $flags)[];
def _named: [.captures[] | select(.name) | {(.name): .string}] | add // {};
def _pattern: if type == "array" then .[0] end;
def _flags: (arrays | .[1]) // null;
def capture($pattern; $flags): match($pattern; $flags) | _named;
def match($re): match($re | _pattern; $re | _flags);
def test($re): test($re | _pattern; $re | _flags);
def capture($re): capture($re | _pattern; $re | _flags);
def scan($pattern; $flags): match($pattern; "g" + $flags) | if .captures == [] then .string else .captures | map(.string) end;
def scan($pattern): scan($pattern; null);
def split($pattern; $flags): _between(_match($pattern; "g" + $flags));
def splits($pattern; $flags): split($pattern; $flags)[];
def splits($pattern): splits($pattern; null);
# The nth result has the nth replacement of each match.
def sub($pattern; replacement; $flags):
  _match($pattern; $flags) as $matches
  | _between($matches) as $gaps
  | ($matches | map([_named | replacement]) | transpose[] | [$gaps, .] | transpose | map(.[0] + .[1]) | add) // .;
def sub($pattern; replacement): sub($pattern; replacement; null);
def gsub($pattern; replacement; $flags): sub($pattern; replacement; "g" + $flags);
def gsub($pattern; replacement): sub($pattern; replacement; "g");
