"""Reading the workbench's pages, and pressing their buttons, without a browser."""

import time

import turbohtml


def parsed(reply):
    assert reply.status_code == 200, reply.text
    return turbohtml.parse(reply.text)


def texts(page, selector):
    return [" ".join(node.text.split()) for node in page.select(selector)]


def link(page, text):
    return next(a.attrs["href"] for a in page.select("main a") if text in a.text)


def table_address(web, word):
    return parsed(web.get("/tables", params={"q": word})).select("a.name")[0].attrs["href"]


def hidden(form):
    return {box.attrs["name"]: box.attrs["value"] for box in form.select("input[type=hidden]")}


def post(web, address, form=None, **headers):
    """As one of the server's own pages does."""
    return web.post(address, data=form, headers={"Origin": str(web.base_url).rstrip("/"), **headers})


def run_again(web):
    assert post(web, "/run").status_code == 303
    while (page := parsed(web.get("/run"))).select("progress"):
        time.sleep(0.1)
    return texts(page, "main")[0]
