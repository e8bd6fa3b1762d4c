#!/usr/bin/env escript
%% Erlang/OTP's side. `ask CALLERS SECONDS` prints the gen_server calls a second, each with a
%% timeout. `workers COUNT` prints the seconds in which a supervisor starts and stops so many
%% gen_servers, and the bytes for each.
-module(otp_peer).
-mode(compile).
-export([main/1, start_link/0, init/1, handle_call/3, handle_cast/2]).

main(["ask", Callers, Seconds]) ->
    {ok, Server} = start_link(),
    Began = erlang:monotonic_time(microsecond),
    End = Began + list_to_integer(Seconds) * 1000000,
    Self = self(),
    Pids = [spawn_link(fun() -> Self ! {self(), ask(Server, 0, End)} end)
            || _ <- lists:seq(1, list_to_integer(Callers))],
    Calls = lists:sum([receive {Pid, Count} -> Count end || Pid <- Pids]),
    io:format("~f~n", [Calls / seconds_since(Began)]);
main(["workers", Text]) ->
    Count = list_to_integer(Text),
    process_flag(trap_exit, true),
    Before = erlang:memory(total),
    Began = erlang:monotonic_time(microsecond),
    {ok, Supervisor} = supervisor:start_link(?MODULE, supervisor),
    [{ok, _} = supervisor:start_child(Supervisor, []) || _ <- lists:seq(1, Count)],
    Grown = erlang:memory(total) - Before,
    ok = gen_server:stop(Supervisor),
    io:format("~f ~f~n", [seconds_since(Began), Grown / Count]).

ask(Server, Number, End) ->
    case Number rem 256 =:= 0 andalso erlang:monotonic_time(microsecond) > End of
        true -> Number;
        false -> ask(Server, gen_server:call(Server, Number, 5000), End)
    end.

seconds_since(Began) -> (erlang:monotonic_time(microsecond) - Began) / 1.0e6.

start_link() -> gen_server:start_link(?MODULE, worker, []).

init(supervisor) ->
    {ok, {#{strategy => simple_one_for_one}, [#{id => worker, start => {?MODULE, start_link, []}}]}};
init(worker) ->
    {ok, idle}.

handle_call(Number, _From, State) -> {reply, Number + 1, State}.

handle_cast(_Message, State) -> {noreply, State}.
