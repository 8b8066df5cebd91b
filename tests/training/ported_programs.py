"""The steps of docs/programs.md, ported with nothing but an export's files."""

import math


def ported_programs(manifest, rule, windows):
    labels = manifest["labels"]
    usual = [label["program"] for label in labels]
    quiet = next(x["program"] for x in labels if x["name"] == manifest["silence_label"])
    alone = {x["environment"]: x["program"] for x in labels if not x["speech"]}
    talkers = [index for index, label in enumerate(labels) if label["speech"]]
    program = before = pause = quiet
    leads = dict.fromkeys(usual, 0)
    slow = dict.fromkeys(usual, 0)
    hold = -1
    heard = credit = silent_run = 0

    def switch(new):
        nonlocal program, before, leads, slow, hold
        before = program if heard else new
        program = new
        leads = dict.fromkeys(usual, 0)
        slow = dict.fromkeys(usual, 0)
        hold = -1

    for window in windows:
        scores = window["scores"]
        is_quiet = window["level_dba"] < rule["quiet_dba"]
        unknown = window["unknown"] >= manifest["unknown_threshold"]
        silent_run = silent_run + 1 if window["silent"] else 0
        if window["silent"] or (unknown and credit):
            credit = 0 if window["silent"] else credit - 1
            hold -= 1
            if silent_run >= 5 and hold < 0:
                switch(quiet)
        else:
            credit = credit if unknown else min(credit + 4, 31)
            shares = dict.fromkeys(usual, 0)
            for name, score in zip(usual, scores, strict=True):
                shares[quiet if is_quiet and name == "noise_reduction" else name] += score
            if hold > 0 and pause != program:
                shares[program] += shares[pause]
                shares[pause] = 0
            for name, share in shares.items():
                ratio = (share + rule["floor"]) / (shares[program] + rule["floor"])
                leads[name] = max(0, leads[name] + math.log(ratio) - rule["margin"])
                slow[name] = max(0, slow[name] + math.log(ratio) - rule["slow_margin"])
            speech = sum(scores[index] for index in talkers) >= rule["speech"]
            talk = labels[max(talkers, key=scores.__getitem__)]
            rival = max(shares, key=shares.get)
            attacks = speech and rival == talk["program"] and hold < 0
            wins = leads[rival] > rule["attack" if attacks else "evidence"]
            if not heard or wins or slow[rival] > rule["slow_evidence"]:
                switch(rival)
            heard += 1
            if speech and talk["program"] == program:
                pause = alone.get(talk["environment"], before)
            if speech and (talk["program"] == program or hold >= 0):
                hold = round(rule["hold_s"] / 0.48)
            else:
                hold -= 1
        if is_quiet and program == "noise_reduction":
            switch(quiet)
        yield program
