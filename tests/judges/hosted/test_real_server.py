"""A real model under a real server: `pytest --real-server tests/judges/hosted/test_real_server.py`.

It installs Ollama's CPU build from conda-forge with micromamba, and downloads SmolLM2-135M-Instruct. That model is too
small to judge, so only the exchange is tested.
"""

import os
import socket
import subprocess
import time
from contextlib import suppress

import httpx
import pytest
from huggingface_hub import snapshot_download

import casekit
from tests.support import planted

pytestmark = pytest.mark.real_server

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SMALL_CONTEXT = 512
ROWS = 24
TEMPLATE = """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
# In a container, Ollama would start a thread for each of the host's cores.
RECIPE = 'FROM {weights}\nTEMPLATE """{template}"""\nPARAMETER num_ctx {context}\nPARAMETER num_thread 2\n'


@pytest.fixture(scope="module")
def ollama(tmp_path_factory):
    """The address of a server with the models `smol`, and `cramped`, whose context is too small."""
    folder = tmp_path_factory.mktemp("ollama")
    install = ["micromamba", "create", "-qy", "-p", folder / "env", "--override-channels", "-c", "conda-forge"]
    subprocess.run([*install, "ollama=*=cpu*"], check=True)
    weights = snapshot_download(MODEL, allow_patterns=["*.json", "model.safetensors"], local_dir=folder / "weights")
    with socket.create_server(("127.0.0.1", 0)) as free:
        host = f"127.0.0.1:{free.getsockname()[1]}"

    program = folder / "env/bin/ollama"
    environment = os.environ | {"HOME": str(folder), "OLLAMA_HOST": host, "OLLAMA_NO_CLOUD": "1"}
    with subprocess.Popen([program, "serve"], env=environment, stderr=subprocess.DEVNULL) as server:
        try:
            wait_for(f"http://{host}")
            for name, context in {"smol": 4096, "cramped": SMALL_CONTEXT}.items():
                recipe = folder / "Modelfile"
                recipe.write_text(RECIPE.format(weights=weights, template=TEMPLATE, context=context))
                subprocess.run([program, "create", name, "-f", recipe], env=environment, check=True)
            yield f"http://{host}"
        finally:
            server.terminate()


def wait_for(url):
    for _ in range(100):
        with suppress(httpx.TransportError):
            return httpx.get(url, trust_env=False)
        time.sleep(0.2)
    pytest.fail("Ollama did not start")


def judged(model, api_base, words_a_class):
    frame = planted.corpus(ROWS)
    frame["text"] += [" please" * (row % 9) for row in frame.index]
    classes = {name: " ".join((words * words_a_class)[:words_a_class]) for name, words in planted.TOPICS.items()}
    judge = {"name": "real", "model": model, "api_base": api_base, "concurrency": 2, "timeout": 600}
    return casekit.from_frame(frame, classes=classes, judges=[judge]).judge(yes=True, keep_going=True)


@pytest.mark.parametrize(("model", "path"), [("ollama/smol", ""), ("openai/smol", "/v1")])
def test_its_replies_are_read(ollama, model, path):
    run = judged(model, ollama + path, words_a_class=6)
    assert run.floors.judges[0].answered >= 0.9 * ROWS


def test_prompts_that_the_server_cuts_give_no_rate(ollama):
    run = judged("openai/cramped", f"{ollama}/v1", words_a_class=120)
    assert run.floors.judges[0].answered == 0
    assert f"{SMALL_CONTEXT} tokens" in " ".join(run.notes)


def test_its_own_route_refuses_a_prompt_that_is_over_the_models_context(ollama):
    run = judged("ollama/smol", ollama, words_a_class=2000)
    assert run.floors.judges[0].answered == 0
    assert "longer context" in " ".join(run.notes) and "The last error" in " ".join(run.notes)
