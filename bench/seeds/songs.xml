<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE songs [<!ENTITY k "key"><!ATTLIST song bars CDATA "8">]>
<songs xmlns:m="urn:m"><!-- two -->
<song m:id="1" bars="12">Round &k; &#233;<![CDATA[a<b]]></song><?play loud?><song/>
</songs>
