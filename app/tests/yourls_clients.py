"""Drives the YOURLS clients from PyPI. Arguments: the server, an API key, an address and its password."""

import sys

import pyourls3
import yourls

origin, key, email, password = sys.argv[1:]


def use_yourls(client: yourls.YOURLSClient, keyword: str) -> None:
    url = f"https://example.com/{keyword}?a=1&b=%20"
    link = client.shorten(url, keyword=keyword, title="春节 & more")
    assert (link.shorturl, link.url, link.title) == (f"{origin}/{keyword}", url, "春节 & more")
    assert client.expand(keyword) == client.expand(link.shorturl) == url
    assert client.url_stats(keyword).clicks == 0
    links, totals = client.stats("last", limit=1)
    assert (links[0].url, totals) == (url, client.db_stats())
    for taken in [url, f"{url}2"]:
        try:
            client.shorten(taken, keyword=keyword)
        except yourls.YOURLSHTTPError:
            continue
        raise AssertionError(f"{taken} was not refused")


def use_pyourls3(client: pyourls3.Yourls, keyword: str) -> None:
    url = f"https://example.com/{keyword}"
    assert client.shorten(url, keyword=keyword, title="T")["shorturl"] == f"{origin}/{keyword}"
    assert client.expand(keyword) == url
    assert client.url_stats(keyword)["title"] == "T"
    assert client.stats()["total_links"] >= 3


use_yourls(yourls.YOURLSClient(f"{origin}/yourls-api.php", signature=key), "First")
use_yourls(yourls.YOURLSClient(f"{origin}/yourls-api.php", username=email, password=password), "second")
use_pyourls3(pyourls3.Yourls(origin, key=key), "third")
use_pyourls3(pyourls3.Yourls(origin, user=email, passwd=password), "fourth")
