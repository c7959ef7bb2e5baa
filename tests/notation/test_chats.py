"""A prompt or a reasoning channel is never graded. All chats are made up."""

import csv
import json

import pytest

import puzzlekit as pk
from puzzlekit import puzzles as p

HANOI = p.Hanoi(2)
GRADER = pk.Grader(HANOI, minimum=False, engine="python")
HIDDEN = "Like this: moves = [[1,0,1],[2,0,2],[1,1,2]]"
REPLIES = {"Sorry, I have no idea.": "malformed", "A>B\nA>B": "illegal", "A>B\nA>C\nB>C": "legal"}


def chats(reply):
    asked, answered = {"role": "user", "content": HIDDEN}, {"role": "assistant", "content": reply}
    text = {"type": "text", "text": reply}
    output = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": reply}]}
    return [
        [asked, answered],
        [asked, {"role": "assistant", "content": HIDDEN}, asked, answered],
        [answered, {"role": "tool", "content": HIDDEN}],
        {"messages": [asked, answered]},
        {"prompt": HIDDEN, "response": reply},
        {"reasoning": HIDDEN, "answer": reply},
        answered | {"reasoning_content": HIDDEN},
        {"choices": [{"message": answered | {"reasoning": HIDDEN}}]},
        [{"type": "thinking", "thinking": HIDDEN}, text],
        [{"role": "assistant", "content": [{"type": "reasoning", "text": HIDDEN}, text]}],
        {"output": [{"type": "reasoning", "summary": [{"text": HIDDEN}]}, output]},
        {"candidates": [{"content": {"role": "model", "parts": [{"text": HIDDEN, "thought": True}, {"text": reply}]}}]},
        [answered | {"channel": "final"}, {"role": "assistant", "channel": "analysis", "content": HIDDEN}],
        [{"from": "human", "value": HIDDEN}, {"from": "gpt", "value": reply}],
        [{"type": "human", "data": {"content": HIDDEN}}, {"type": "ai", "data": {"content": reply}}],
        [("user", HIDDEN), ("assistant", reply)],
    ]


@pytest.mark.parametrize("written", [lambda chat: chat, json.dumps, repr, lambda chat: json.dumps(chat, indent=2)])
@pytest.mark.parametrize(("reply", "verdict"), REPLIES.items())
def test_only_the_reply_of_a_chat_is_read(written, reply, verdict):
    for chat in chats(reply):
        assert GRADER.judge(written(chat)).verdict == verdict, chat


@pytest.mark.parametrize(
    "transcript",
    [
        "User: {}\nAssistant: {}",
        "<|im_start|>user\n{} <think><|im_end|>\n<|im_start|>assistant\n{}<|im_end|>",
        "<|start_header_id|>user<|end_header_id|>\n{}<|eot_id|><|start_header_id|>assistant<|end_header_id|>\n{}",
        "<start_of_turn>user\n{}<end_of_turn>\n<start_of_turn>model\n{}<end_of_turn>",
        "Human: {}\nAI: {}",
        "### Instruction:\n{}\n### Response:\n{}",
        "Q: {}\nA: {}",
        "Q: From here:\nA: [2, 1]\nB: []\n{}\nA:\n{}",
        "Question: {}\nAnswer: {}",
        "Be brief.\n**Question:** Check this.\nIt is short.\n{}\n**Answer:**\n{}",
        "You said:\n{}\nChatGPT said:\n{}",
        "You said:\nHello\nChatGPT said:\n{1}\nYou said:\n{0}",
        "## Prompt\n{}\n## Response\n{}",
        "Thinking...\n{}\n...done thinking.\n\n{}",
        "<details><summary>Thinking</summary>\n{}\n</details>\n{}",
        "[INST] {} [/INST] {}</s>",
        "<|channel|>analysis<|message|>{}<|end|><|start|>assistant<|channel|>final<|message|>{}<|return|>",
        "analysis{}assistantfinal{}",
        "[THINK]{}[/THINK]{}",
        "<|begin_of_thought|>{}<|end_of_thought|>{}",
        *(f"<{tag}>\n{{}}\n</{tag}>\n{{}}" for tag in ("thought", "scratchpad", "seed:think", "prompt")),
    ],
)
def test_only_the_reply_of_a_transcript_is_read(transcript):
    for reply, verdict in REPLIES.items():
        assert GRADER.judge(transcript.format(HIDDEN, reply)).verdict == verdict


def test_a_chat_with_no_reply_or_a_damaged_one_is_malformed():
    chat = chats("A>B")[0]
    objects = f"[HumanMessage(content={HIDDEN!r}), AIMessage(content='No.')]"
    for answer in chat[:1], f"\x1b[32m{chat[:1]}\x1b[0m", repr(chat)[:-9], objects, f"User: {HIDDEN}":
        assert GRADER.judge(answer).verdict == "malformed", answer


@pytest.mark.parametrize(
    "reply", ["### Instructions:\n{}", "{}\n\nResponse: that is all.", "Hm.\nThinking...\nSo:\n{}"]
)
def test_a_lone_heading_of_a_reply_hides_nothing(reply):
    assert GRADER.judge(reply.format("A>B\nA>C\nB>C")).verdict == "legal"


@pytest.mark.parametrize(
    "reply",
    [
        "{}\nAnswer: 3 moves",
        "Instructions:\n{}\nAnswer: 3 moves",
        "{}\n\nQ: Is it optimal?\nA: Yes.",
        "{}\n\nQuestion:\nIs it optimal?\n\nAnswer: Yes.",
        "Question: Solve it.\n{}\nA: nothing\nB: nothing",
        "Q: Solve it.\n{}\nA: []\nB: []\nC: [2, 1]",
        "<think>\nQuestion: how?\nHm.\nSo.\n</think>\n{}\nAnswer: 3 moves",
        "Question: how?\n</think>\n{}\nAnswer: 3 moves",
        "You said:\nUse two disks.\nSo:\n{}",
    ],
)
def test_questions_and_answers_within_a_reply_hide_nothing(reply):
    assert GRADER.judge(reply.format("A>B\nA>C\nB>C")).verdict == "legal"


def test_messages_need_no_commas_between_them():
    messages = chats("A>B\nA>B")[0]
    for answer in "\n".join(map(json.dumps, messages)), "[" + "\n ".join(map(repr, messages)) + "]":
        assert GRADER.judge(answer).verdict == "illegal"


def test_moves_beside_reasoning_keep_their_form():
    moves = [{"disk": disk, "from": a, "to": b, "reasoning": "it is free"} for disk, a, b in ("1AB", "2AC", "1BC")]
    for answer in moves, {"thought": "A>C", "moves": moves}, {"thought": "A>C", "answer": moves}:
        assert GRADER.judge(json.dumps(answer)).verdict == "legal"


def test_a_chat_may_be_a_cell_or_a_whole_file(cli, tmp_path):
    chat = chats("Sorry, I have no idea.")[0]
    with (tmp_path / "rows.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["n", "messages"], [2, repr(chat)]])
    graded = pk.grade(tmp_path / "rows.csv", puzzle="hanoi", param={"n": "n"}, answer="messages", engine="python")
    (tmp_path / "chat.json").write_text(json.dumps(chat))
    assert graded.results[0]["verdict"] == pk.verify(HANOI, tmp_path / "chat.json").verdict == "malformed"
