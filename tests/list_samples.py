"""A small list of each kind, laid out as its platform exports it, and the ways in which people save one."""

import csv
import gzip
import io

import openpyxl

PLAIN = 'SKU,Name,Category,Image,Price\n007,"Robe d\u2019été, longue",Dresses,a.jpg,59.00\nb2,Mug,Kitchen,b.jpg,5\n'
SHOPIFY = """\
Handle,Title,Body (HTML),Type,Published,Option1 Name,Option1 Value,Option2 Name,Option2 Value,Variant SKU,\
Variant Inventory Tracker,Variant Inventory Qty,Variant Inventory Policy,Variant Price,Image Src,Image Position,\
Image Alt Text,Variant Image,Status
luna,Luna,"<p>Two
lines</p>",Maxi Dresses,TRUE,Color,Red,Size,S,L1,shopify,0,deny,50.00,https://x.test/back.jpg,2,,https://x.test/r.jpg,active
luna,,,,,,Red,,M,L2,shopify,3,deny,55.00,https://x.test/r.jpg,1,,https://x.test/r.jpg,
luna,,,,,,Blue,,S,L3,shopify,0,deny,50.00,,,,https://x.test/b.jpg,
luna,,,,,,,,,,,,,,https://x.test/b.jpg,3,In blue,,
gift,Gift card,,,TRUE,Title,Default Title,,,,,,deny,10.00,,,,,active
sol,Sol,,Skirts,TRUE,Title,Default Title,,,,,,deny,30.00,https://x.test/s.jpg,1,,,draft
"""
WOOCOMMERCE = """\
ID,Type,SKU,Name,Published,"Visibility in catalog","Date sale price ends","In stock?",Stock,"Sale price",\
"Regular price",Categories,Images,Parent,"Attribute 1 name","Attribute 1 value(s)","Attribute 2 name",\
"Attribute 2 value(s)"
41,variation,tea-r,"Tea dress - Red",1,visible,,0,0,,80,,https://x.test/r.jpg,tea,Color,Red,,
40,variable,tea,"Tea &amp; garden dress",1,visible,,1,,,,"Sale > Shoes and bags, Clothing > Dresses",\
"https://x.test/r.jpg, https://x.test/back.jpg",,Color,"Blue, Red",Pattern,Floral
42,"variation, virtual",,"Tea dress - Blue",1,visible,,backorder,'-2,59,80,,https://x.test/b.jpg,id:40,Color,Blue,,
43,simple,draft,Unfinished,'-1,visible,,1,,,70,"Clothing > Skirts",https://x.test/s.jpg,,,,,
44,simple,old,"Old sale",1,visible,"2020-01-31 23:59:59",1,,10,30,"Tops, Skirts",https://x.test/t.jpg,,,,,
45,variation,lost,Lost,1,visible,,1,,,30,,,gone,,,,
"""
MAGENTO = """\
sku,store_view_code,product_type,categories,name,product_online,visibility,price,special_price,url_key,base_image,\
small_image,additional_attributes,qty,is_in_stock,additional_images,additional_image_labels,hide_from_product_page,\
configurable_variations
D1-R,,simple,,Tea-Red,1,"Not Visible Individually",80.000000,,,/r/e/red.jpg,/r/e/red.jpg,"color=Red,size=S",0.0000,0,,,,
D1-B,,simple,,Tea-Blue,1,"Not Visible Individually",80.000000,59.000000,,/b/l/blue.jpg,no_selection,\
"color=Blue,size=S",4.0000,1,,,,
D1,de,configurable,,Teekleid,,,,,,,,,,,,,,
D1,,configurable,"Default Category/Sale,Default Category/Women/Dresses",Tea dress,1,"Catalog, Search",,,tea-dress,\
/r/e/red.jpg,/r/e/red.jpg,"pattern=Floral|Lace,care=Wash, then dry",0.0000,1,"/r/e/red.jpg,/b/a/back.jpg,/o/l/old.jpg",\
"Front,Back,Old",/o/l/old.jpg,"sku=D1-R,color=Red,size=S|sku=D1-B,color=Blue,size=S"
D2,,simple,"Default Category/Women/Skirts",Disabled,2,"Catalog, Search",30,,,/s/k/skirt.jpg,,,4,1,,,,
"""
GOOGLE = (
    "id\ttitle\tlink\tprice\tavailability\tadditional image link\tBild [image_link]\titem_group_id\t"
    "google_product_category\tcolor\tpattern\tage group\n1\tTom & Co\thttps://x.test/p\t20 USD\tout of stock\t"
    "https://x.test/2.jpg\thttps://x.test/1.jpg\tg\t2271\tRed/White\tstriped\tkids\n2\n"
)
_ITEM = """<title>Shown</title>{link}<g:id>1</g:id><!-- ours --><g:title><![CDATA[Tom & Co]]></g:title>
<g:shipping><g:price>4 USD</g:price></g:shipping><g:price>20 USD</g:price><g:availability>out_of_stock</g:availability>
<g:additional_image_link>https://x.test/2.jpg</g:additional_image_link><g:image_link>https://x.test/1.jpg</g:image_link>
<g:item_group_id>g</g:item_group_id><g:google_product_category>2271</g:google_product_category>
<g:color>Red/White</g:color><g:pattern>striped</g:pattern><g:age_group>kids</g:age_group>"""
RSS = (
    '\n<?xml version="1.0"?><rss xmlns:g="http://base.google.com/ns/1.0"><channel><title>Shop</title><item>'
    + _ITEM.format(link="<link>https://x.test/p</link>")
    + "</item><item><g:id>2</g:id></item></channel></rss>"
)
ATOM = (
    '<feed xmlns="http://www.w3.org/2005/Atom" xmlns:g="http://base.google.com/ns/1.0"><entry>'
    + _ITEM.format(link='<link rel="self" href="/no"/><link href="https://x.test/p"/>')
    + "</entry><entry><g:id>2</g:id></entry></feed>"
)
TABLES = {"plain": PLAIN, "shopify": SHOPIFY, "woocommerce": WOOCOMMERCE, "magento": MAGENTO, "google": GOOGLE}


def rows_of(text):
    return list(csv.reader(io.StringIO(text), delimiter="\t" if "\t" in text else ","))


def respelled(text, separator):
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows(rows_of(text))
    return file.getvalue()


def workbook(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append([None if cell == "" else cell for cell in row])
    return book


def saved(book):
    book.save(file := io.BytesIO())
    return file.getvalue()


def files():
    """Every kind of list in every type of file, by name."""
    found = {"rss.xml": RSS.encode(), "rss.XML.gz": gzip.compress(RSS.encode(), mtime=0), "feed.atom": ATOM.encode()}
    for kind, text in TABLES.items():
        found[f"{kind}.csv"] = text.encode()
        found[f"{kind}.txt"] = respelled(text, "\t").encode("utf-16")
        found[f"{kind}.csv.gz"] = gzip.compress(respelled(text, ";").encode("cp1252"), mtime=0)
        found[f"{kind}.xlsx"] = saved(workbook(rows_of(text)))
    return found
